import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { clock } from '#clock/clock';
import { ClusterSignals } from '#cluster/clusterSignals';
import { CrashGuard } from '#cluster/crashGuard';
import { every, type Ticker } from '#cluster/every';
import { JobTrialRepository } from '#cluster/jobTrialRepository';
import { Pod } from '#cluster/pod';
import { EVERY_EPOCH } from '#cluster/signal';
import { WorkRepository } from '#cluster/workRepository';
import { CONFIG, type PodConfig } from '#config/configModule';
import { ConfigReloads } from '#config/configReloads';
import { setRunAside } from '#domain/runs/recovery';
import { SYSTEM } from '#domain/values';
import { EventStore } from '#event-store/eventStore';
import { LOGGER } from '#observability/loggerModule';
import type { Tracer } from '#observability/tracing/tracer';
import { TRACER } from '#observability/tracing/tracingModule';
import type { TakenJob } from '#queue/queues';
import { LaneShares } from '#tenants/lane/laneShares';
import { ClaimedRun } from './claimedRun.js';
import { ClaimedRuns } from './claimedRuns.js';
import { RunDriver } from './runDriver.js';
import { RunPreparer, type DueRun } from './runPreparer.js';
import { endIfAgentIsGone, supervise } from './supervise.js';

const SUPERVISE_MS = 200;
const CHECK_CLAIMS_MS = 1000;

/** Runs the jobs of the `subagent` and `main` queues, and watches over the runs that it has claimed. */
@Injectable()
export class Runner {
  private readonly claimed = new ClaimedRuns();
  private readonly jobs = new Set<Promise<void>>();
  /** Tells the runs taken so far to go to another worker. */
  private draining = new AbortController();
  private readonly supervision: NodeJS.Timeout;
  private readonly claimCheck: Ticker;

  constructor(
    @Inject(CONFIG) config: PodConfig,
    @Inject(LOGGER) private readonly logger: Logger,
    @Inject(TRACER) private readonly tracer: Tracer | null,
    private readonly eventStore: EventStore,
    private readonly preparer: RunPreparer,
    private readonly driver: RunDriver,
    private readonly work: WorkRepository,
    private readonly crashGuard: CrashGuard,
    private readonly trials: JobTrialRepository,
    private readonly shares: LaneShares,
    pod: Pod,
    signals: ClusterSignals,
    reloads: ConfigReloads,
  ) {
    reloads.subscribe(() => [...this.claimed].forEach((claimed) => endIfAgentIsGone(claimed, config.settings)));
    pod.activity = () =>
      Object.fromEntries(
        [...this.claimed].map(({ run, tool, quietMs }) => [run.id, { tool, quietMs: Math.round(quietMs) }]),
      );
    signals.subscribe('commit', ({ voided }) => voided.forEach(([runId, epoch]) => this.claimed.fence(runId, epoch)));
    this.supervision = setInterval(() => {
      const now = clock.instant();
      for (const claimed of this.claimed) supervise(claimed, config.settings.subagents.stall, now);
    }, SUPERVISE_MS);
    // During an outage nobody can take a run over either.
    this.claimCheck = every(
      CHECK_CLAIMS_MS,
      () => this.checkClaims(),
      () => undefined,
    );
  }

  /** Resolves when the run no longer needs a slot. */
  handle(job: TakenJob): Promise<void> {
    const working = this.run(job).finally(() => this.jobs.delete(working));
    this.jobs.add(working);
    return working;
  }

  /** Hands over the runs that it has, each as soon as it can, and stays ready for later ones. */
  giveBackRuns(): void {
    this.startHandOver();
    this.draining = new AbortController();
  }

  /** Hands every run over: at once, or when its tool has finished, or after `seconds` whatever it is doing. */
  async drain(seconds: number): Promise<void> {
    this.startHandOver();
    const outOfTime = setTimeout(() => {
      this.eventStore.stopWaiting();
      for (const claimed of this.claimed) claimed.halt();
    }, seconds * 1000);
    while (this.jobs.size > 0) await Promise.allSettled(this.jobs);
    clearTimeout(outOfTime);
    clearInterval(this.supervision);
    this.claimCheck.stop();
  }

  private startHandOver(): void {
    this.draining.abort();
    for (const claimed of this.claimed) if (claimed.run.spec.runtime.type === 'native') claimed.interrupt();
  }

  private async run(job: TakenJob): Promise<void> {
    const { draining } = this;
    const due = await this.preparer.findDueRun(job);
    if (!due || (due.run.spec.requesterKey !== null && !this.shares.mayStart(due.ref.tenant, job))) return;
    await this.crashGuard.run({
      treeId: job.treeId,
      id: job.id,
      // A worker that died before its claim was committed left its trace only in the queue.
      losses: job.stalls + (due.run.orphaned ? await this.trials.lossesOf(job.treeId, due.run) : 0),
      signal: draining.signal,
      work: (onProgress) => this.claimAndDrive(due, draining, onProgress),
      setAside: () => this.eventStore.execute(job.treeId, SYSTEM, (d) => setRunAside(d, job.id), true),
    });
  }

  private async claimAndDrive(due: DueRun, draining: AbortController, onProgress: () => void): Promise<void> {
    const prepared = await this.preparer.prepare(due);
    // The job may have been given back meanwhile.
    if (!prepared || draining !== this.draining) return;
    const { ref, run, prompt } = prepared;
    // Once started, a harness cannot be handed over. The sweeper queues the run again.
    if (draining.signal.aborted && run.spec.runtime.type === 'acp') return;
    const claimed = new ClaimedRun(this.eventStore, this.logger, ref, run, prompt, onProgress);
    claimed.trace = this.tracer?.ofRun(run);
    this.claimed.add(claimed);
    try {
      await this.driver.drive(claimed, prepared, draining.signal);
    } finally {
      this.claimed.delete(claimed);
    }
  }

  private async checkClaims(): Promise<void> {
    const claims = [...this.claimed].map(({ claim }) => claim).filter(({ epoch }) => epoch !== EVERY_EPOCH);
    if (claims.length === 0) return;
    for (const { runId, epoch } of await this.work.lostClaims(claims)) this.claimed.fence(runId, epoch);
  }
}
