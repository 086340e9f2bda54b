import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { EVERY_EPOCH } from '#cluster/signal';
import { Outage } from '#database/outage';
import type { Event } from '#domain/events/event';
import { Erased, Fenced } from '#domain/refusal';
import type { Cause } from '#domain/runs/cause';
import type { Claim } from '#domain/runs/claim';
import type { Run } from '#domain/runs/run';
import type { Prompt } from '#domain/steps/stepEvents';
import { wireRevisionAt } from '#domain/steps/wireRevision';
import type { Instant } from '#domain/time';
import { Decision } from '#domain/tree/decision';
import { SYSTEM, type Actor } from '#domain/values';
import { EventStore } from '#event-store/eventStore';
import { WireCheck } from '#models/wireCheck';
import type { RunTrace } from '#observability/tracing/runTrace';
import type { SessionRef } from '#tenants/caller';

// Every run's own end halts it too, and the default reason would cost a stack trace each time.
const CUT_SHORT = new Error('the run was cut short');

/** A run while this worker holds it: the way to write to it, its signs of life, and the ways to cut it short. */
export class ClaimedRun {
  /** The tool in progress. */
  tool: string | null = null;
  /** The label of the provider key last tried. */
  credential: string | null = null;
  /** When its timeout, or the grace after a stall, runs out. */
  deadline: Instant | null = null;
  /** Whether it may give up its slot to wait for a provider. */
  canWaitForProvider = false;
  /** Of the rules by which its requests are sent. */
  wireRevision: number;
  readonly wireCheck = new WireCheck();
  /** Absent when tracing is off. */
  trace?: RunTrace;
  /** Hears the events of each of its writes. */
  onEvents: (events: readonly Event[]) => void = () => undefined;
  /** Its epoch is not known until the claim is committed. Until then only its end voids it. */
  claim: Claim;
  private progressAt = performance.now();
  private stallCheckPauses = 0;
  private readonly halting = new AbortController();
  private readonly interrupting = new AbortController();

  constructor(
    private readonly eventStore: EventStore,
    private readonly logger: Logger,
    readonly ref: SessionRef,
    /** As it was before the claim. Only its `id` and `spec` stay true. */
    readonly run: Run,
    prompt: Prompt,
    /** Hears that a tool call got a real result. */
    private readonly onToolResult: () => void = () => undefined,
  ) {
    this.claim = { runId: run.id, epoch: EVERY_EPOCH, prompt };
    this.wireRevision = wireRevisionAt(run, Infinity);
  }

  /** The claim is void, or the pod is out of time: kill everything, and record no result. */
  get halted(): AbortSignal {
    return this.halting.signal;
  }

  /** Stop asking the model, but let a tool finish. */
  get interrupted(): AbortSignal {
    return this.interrupting.signal;
  }

  get quietMs(): number {
    return this.stallCheckPauses > 0 ? 0 : performance.now() - this.progressAt;
  }

  /** Its writes are still the work of the request that started it. */
  private get cause(): Cause | undefined {
    const { cause } = this.run.spec;
    if (!cause && !this.trace) return undefined;
    return { ...cause, ...(this.trace && { traceparent: this.trace.traceparent }), isPassedOn: true };
  }

  halt(): void {
    this.interrupt();
    this.halting.abort(CUT_SHORT);
  }

  interrupt(): void {
    this.interrupting.abort(CUT_SHORT);
  }

  progress(): void {
    this.progressAt = performance.now();
  }

  /** Waiting for something with a timeout of its own, such as a provider or an approver, is no stall. */
  async withoutStallCheck<Result>(waiting: Promise<Result>): Promise<Result> {
    this.stallCheckPauses++;
    try {
      return await waiting;
    } finally {
      this.stallCheckPauses--;
      this.progress();
    }
  }

  /** Commits as the run's agent, and counts as progress. */
  write<Result>(decider: (d: Decision, claim: Claim) => Result): Promise<Result> {
    return this.withoutStallCheck(this.commit({ type: 'agent', id: this.ref.sessionKey }, decider));
  }

  /** Commits beside the run's own flow, which is left to find out by itself if it has been fenced. */
  writeInBackground(decider: (d: Decision, claim: Claim) => void): void {
    this.commit(SYSTEM, decider).catch((error: unknown) => {
      if (!(error instanceof Fenced)) this.report(error);
    });
  }

  /** Waits out an outage of Postgres: the work that it records is already done. */
  async commit<Result>(actor: Actor, decider: (d: Decision, claim: Claim) => Result): Promise<Result> {
    const { result, events } = await this.eventStore
      .execute(this.ref.treeId, actor, (d) => decider(d, this.claim), true, this.cause)
      .catch((error: unknown) => {
        throw error instanceof Erased ? new Fenced(error.message) : error;
      });
    const own = events.filter(({ runId }) => runId === this.run.id);
    this.onEvents(own);
    this.trace?.noteEvents(own);
    if (own.some((event) => event.type === 'tool.finished' && event.data.status !== 'unknown')) this.onToolResult();
    return result;
  }

  /** Waits out an outage of Postgres, for work that changes nothing. */
  retryDuringOutage<Result>(read: () => Promise<Result>): Promise<Result> {
    const shouldRetry = ({ error }: { error: Error }): boolean => {
      if (!(error instanceof Outage)) return false;
      this.interrupted.throwIfAborted();
      return true;
    };
    return this.withoutStallCheck(pRetry(read, { retries: Infinity, minTimeout: 500, factor: 1, shouldRetry }));
  }

  report(err: unknown): void {
    const about = { requestId: this.cause?.requestId, treeId: this.ref.treeId, runId: this.run.id };
    this.logger.error({ err, ...about }, 'a run met an unexpected error');
  }
}
