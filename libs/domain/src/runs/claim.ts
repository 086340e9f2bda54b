import { Fenced } from '../refusal.js';
import { advance, finish, type Directive } from '../steps/advance.js';
import { backgroundEnded, INTERRUPTED, OUTCOME_UNKNOWN, PAGES_GONE } from '../steps/inputs.js';
import type { Prompt } from '../steps/stepEvents.js';
import { later } from '../time.js';
import type { Decision } from '../tree/decision.js';
import type { StallReport } from '../values.js';
import { checkRunDeadlines } from './deadlines.js';
import type { Ending } from './outcome.js';
import { isDue, type Run } from './run.js';

/** A worker's hold on a run. Every claim raises the epoch, so at most one is valid. */
export interface Claim {
  runId: string;
  epoch: number;
  /** The system prompt and tools of its steps while this claim lasts. */
  prompt: Prompt;
}

export const holds = (run: Run, claim: Pick<Claim, 'epoch'>): boolean =>
  run.status === 'running' && run.epoch === claim.epoch;

/** The fence: every write by a worker starts here. */
export function ownedRun(d: Decision, claim: Claim): Run {
  const run = d.run(claim.runId);
  if (!holds(run, claim)) throw new Fenced(`run ${run.id} is ${run.status} in epoch ${run.epoch}, not ${claim.epoch}`);
  return run;
}

export interface ClaimRequest {
  runId: string;
  /** The wake-up that the worker has prepared for. */
  wake: number;
  workerId: string;
  prompt: Prompt;
  /** Why it cannot run here at all, such as a missing folder. */
  obstacle: Ending | null;
}

/** `null` when the run is not due, or is due anew and so has another job: jobs are hints, and may be stale or doubled. */
export function claimRun(d: Decision, request: ClaimRequest): { claim: Claim; run: Run; directive: Directive } | null {
  const { runId, wake, workerId, prompt, obstacle } = request;
  if (d.run(runId).wake !== wake) return null;
  // A run can be woken between its deadline and the sweep that would end it.
  if (isDue(d.run(runId))) checkRunDeadlines(d, runId);
  const run = d.run(runId);
  if (!isDue(run)) return null;
  const claim = { runId, epoch: run.epoch + 1, prompt };
  d.emit(run, 'run.started', { epoch: claim.epoch, workerId });
  reportInterruption(d, run);
  const directive = obstacle ? finish(d, d.run(runId), obstacle) : advance(d, runId, prompt);
  return { claim, run: d.run(runId), directive };
}

function reportInterruption(d: Decision, run: Run): void {
  // Never run again: it may have had its effect before its worker went.
  for (const { index, name, state } of run.calls) {
    if (state.is !== 'started') continue;
    d.emit(run, 'tool.finished', { step: run.apiCalls, index, name, text: OUTCOME_UNKNOWN, status: 'unknown' });
  }
  if (run.orphaned && run.briefedSeq !== null) d.emit(run, 'notice.queued', { text: INTERRUPTED, wakes: false });
  if (run.terminal?.background.length) {
    d.emit(run, 'notice.queued', { text: backgroundEnded(run.terminal.background), wakes: false });
  }
  if (run.browserOpen || run.calls.some(({ name, state }) => name === 'browser' && state.is === 'started')) {
    d.emit(run, 'notice.queued', { text: PAGES_GONE, wakes: false });
  }
}

/** A quiet run is asked to stop, and is forced to once the grace has passed. */
export function markStalling(d: Decision, claim: Claim, stall: StallReport): Run {
  const run = ownedRun(d, claim);
  if (!run.stop?.forceAt) {
    const forceAt = later(d.now, stall.graceSeconds * 1000);
    d.emit(run, 'run.stop_requested', { reason: run.stop?.reason ?? 'stalled', stall, forceAt });
  }
  return d.run(run.id);
}
