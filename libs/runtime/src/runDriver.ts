import { Injectable } from '@nestjs/common';
import { Pod } from '#cluster/pod';
import type { Event } from '#domain/events/event';
import { attachmentsOf, type AttachmentCopy } from '#domain/files/attachments';
import { Fenced } from '#domain/refusal';
import { claimRun, ownedRun } from '#domain/runs/claim';
import { endRun } from '#domain/runs/endRun';
import { handOver } from '#domain/runs/recovery';
import { runDueAt, type Run } from '#domain/runs/run';
import type { Directive } from '#domain/steps/advance';
import { failure } from '#domain/steps/nextMove';
import { endOwnRun, recordInspection, recordWorktree } from '#domain/steps/steps';
import { canWaitForProvider } from '#domain/steps/waitForProvider';
import { closeWorktree } from '#workspaces/worktree/closeWorktree';
import { openWorktree } from '#workspaces/worktree/openWorktree';
import { HarnessRuntimeFactory } from './acp/harnessRuntimeFactory.js';
import { AttachmentWriter } from './attachmentWriter.js';
import { ClaimedRun } from './claimedRun.js';
import { LiveLogs } from './liveLogs.js';
import { NativeRuntimeFactory } from './native/nativeRuntimeFactory.js';
import type { PreparedRun } from './runPreparer.js';
import type { Runtime, Site } from './runtime.js';
import { VolumeCheck } from './volumeCheck.js';
import { WorktreeSetup } from './worktreeSetup.js';

interface Start {
  run: Run;
  directive: Directive;
  events: Event[];
  /** What its folder must hold before it goes on. */
  attachments: AttachmentCopy[];
  /** Up to which `seq` its transcript must be read, or `null` when it starts empty. */
  historyThrough: number | null;
}

@Injectable()
export class RunDriver {
  constructor(
    private readonly pod: Pod,
    private readonly native: NativeRuntimeFactory,
    private readonly harness: HarnessRuntimeFactory,
    private readonly liveLogs: LiveLogs,
    private readonly volumes: VolumeCheck,
    private readonly worktreeSetup: WorktreeSetup,
    private readonly attachments: AttachmentWriter,
  ) {}

  /** Claims a run and carries out its directives, until it ends, waits, or is no longer this worker's. */
  async drive(claimed: ClaimedRun, prepared: PreparedRun, draining: AbortSignal): Promise<void> {
    const start = await this.claim(claimed, prepared);
    if (!start) return;
    const { run, events, historyThrough } = start;
    const site: Site = { folder: prepared.folder, worktree: run.worktree === 'wanted' ? null : run.worktree };
    const { runtime: spec } = run.spec;
    const runtime =
      spec.type === 'acp'
        ? this.harness.create(claimed, spec, site, run.harnessSessionId)
        : this.native.create(claimed, spec, site, { offer: prepared, terminal: run.terminal, historyThrough });
    const mirror = this.liveLogs.open(claimed.ref.treeId, claimed.run);
    claimed.onEvents = (written) => {
      runtime.onEvents?.(written);
      mirror?.add(written);
    };
    claimed.onEvents(events);
    try {
      await this.follow(start, claimed, runtime, site, draining);
    } catch (error) {
      await runtime.close();
      // If the volume is the cause, this starts the hand-over.
      if (!claimed.interrupted.aborted) await this.volumes.check();
      await endAfterError(claimed, error, draining);
    } finally {
      mirror?.close();
      await runtime.close();
    }
  }

  private async claim(claimed: ClaimedRun, { prompt, obstacle }: PreparedRun): Promise<Start | null> {
    const request = { runId: claimed.run.id, wake: claimed.run.wake, workerId: this.pod.id, prompt, obstacle };
    const start = await claimed.write((d) => {
      const seq = d.tree.seq;
      const { briefedSeq, previousRunId, sessionKey } = d.run(request.runId);
      const isBlank = briefedSeq === null && previousRunId === null && !d.session(sessionKey).spec.fork;
      const won = claimRun(d, request);
      const events = d.events.filter(({ runId }) => runId === request.runId);
      return (
        won && {
          events,
          ...won,
          attachments: attachmentsOf(d, sessionKey),
          historyThrough: isBlank ? null : seq,
          canWait: canWaitForProvider(d),
        }
      );
    });
    if (!start) return null;
    claimed.claim = start.claim;
    claimed.canWaitForProvider = start.canWait;
    claimed.deadline = runDueAt(start.run);
    return start;
  }

  private async follow(
    { directive: first, run, attachments }: Start,
    claimed: ClaimedRun,
    runtime: Runtime,
    site: Site,
    draining: AbortSignal,
  ): Promise<void> {
    const unchecked = [...attachments];
    // A failed check starts the hand-over, and another worker may get past what failed here.
    const isWorkersFault = async (): Promise<boolean> =>
      runtime.resumable && !(await this.volumes.check()) && draining.aborted;
    let isFirstStep = run.apiCalls === 0;
    for (let next = first; next.do !== 'release';) {
      claimed.halted.throwIfAborted();
      if (draining.aborted && runtime.resumable && next.do !== 'close-worktree') {
        await runtime.close();
        return claimed.write(handOver);
      }
      if (next.do === 'call-model' || next.do === 'run-tool') {
        const given = next.do === 'call-model' ? next.step.inputs.flatMap((input) => input.attachments ?? []) : [];
        const ending = await this.attachments.write(claimed, site, [...unchecked.splice(0), ...given]);
        if (ending && (await isWorkersFault())) continue;
        if (ending) next = await claimed.write((d, claim) => endOwnRun(d, claim, ending));
      }
      switch (next.do) {
        case 'call-model': {
          const ending = isFirstStep && site.worktree ? await this.worktreeSetup.run(claimed, site.worktree) : null;
          if (ending && (await isWorkersFault())) continue;
          isFirstStep = false;
          next = await (ending
            ? claimed.write((d, claim) => endOwnRun(d, claim, ending))
            : runtime.takeStep(next.step));
          break;
        }
        case 'run-tool':
          next = await runtime.runCall(next.call);
          break;
        case 'open-worktree': {
          const opened = await openWorktree(site.folder, claimed.run.id);
          if ('worktree' in opened) Object.assign(site, { worktree: opened.worktree, folder: opened.worktree.folder });
          else if (await isWorkersFault()) continue;
          next = await claimed.write((d, claim) => recordWorktree(d, claim, opened));
          break;
        }
        case 'close-worktree': {
          // Nothing may still be writing there when it is inspected.
          await runtime.close();
          const report = await closeWorktree(next.worktree);
          next = await claimed.write((d, claim) => recordInspection(d, claim, report));
          break;
        }
        case 'release':
      }
    }
  }
}

/** If even this cannot be written, the run is left unnamed by the pod's lease, and the sweeper recovers it. */
async function endAfterError(claimed: ClaimedRun, error: unknown, draining: AbortSignal): Promise<void> {
  if (error instanceof Fenced) return;
  const wasCutShort = claimed.interrupted.aborted;
  if (!wasCutShort) claimed.report(error);
  const ending = failure('internal', 'an unexpected error ended it: see the log of its worker');
  await claimed
    .write((d, claim) => {
      const run = ownedRun(d, claim);
      if (run.stop || (wasCutShort && draining.aborted)) handOver(d, claim);
      else endRun(d, run.id, ending);
    })
    .catch((cause: unknown) => {
      if (!(cause instanceof Fenced)) claimed.report(cause);
    });
}
