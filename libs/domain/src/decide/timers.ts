import { bindingDueAt, tooOldAt } from '../state/binding.js';
import { itemDueAt } from '../state/item.js';
import { hasEnded, modelOf, timeoutAt, worktreeToInspect, type Run } from '../state/run.js';
import { sessionDueAt } from '../state/session.js';
import { later, msBetween, type Instant } from '../time.js';
import type { StallReport, TimeoutReport, WorktreeReport } from '../values.js';
import { ownedRun, type Claim } from './claim.js';
import type { Decision } from './decision.js';
import { endRun } from './endRun.js';
import { closeQuestion } from './questions.js';

// Each of these checks its due time again, so firing one early, late or twice does no harm.

const isPast = (d: Decision, due: Instant | null | undefined): boolean => !!due && due <= d.now;

/** `credential` is the label of the key in use, which only the run's worker knows. */
export function checkRunDeadlines(d: Decision, runId: string, credential: string | null = null): void {
  const run = d.run(runId);
  if (hasEnded(run)) return;
  if (isPast(d, timeoutAt(run))) {
    const message = `it ran past subagents.runTimeoutSeconds (${run.spec.timeoutSeconds})`;
    const ending = { status: 'timed_out', exitReason: 'timeout', error: { code: 'timeout', message } } as const;
    endRun(d, runId, ending, { timeout: timeoutReport(run, d.now, credential) });
  } else if (isPast(d, run.stop?.forceAt)) {
    const message = 'it made no progress, and did not wind up within subagents.stall.graceSeconds';
    endRun(d, runId, { status: 'stalled', exitReason: 'stalled', error: { code: 'stalled', message } });
  }
}

function timeoutReport(run: Run, now: Instant, credential: string | null): TimeoutReport {
  const { spec, earlyErrors } = run;
  const diagnosis = [
    `model ${modelOf(spec)}`,
    `thinking ${(spec.runtime.type === 'native' && spec.runtime.thinking) || 'default'}`,
    `${spec.tools?.length ?? 0} tools on backend ${spec.backend}`,
    `credential ${credential ?? 'none chosen'}`,
    `early errors: ${earlyErrors.join(' | ') || 'none'}`,
  ].join('; ');
  return {
    seconds: spec.timeoutSeconds,
    afterSeconds: (msBetween(run.startedAt ?? now, now) - run.pausedMs) / 1000,
    phase: run.apiCalls ? 'after_llm_calls' : 'before_first_llm_call',
    diagnosis: run.apiCalls ? null : diagnosis,
  };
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

/** For a run that was ended from outside, whose worker could not inspect it. */
export function recordLateInspection(d: Decision, runId: string, report: WorktreeReport): void {
  const run = d.run(runId);
  if (worktreeToInspect(run)) d.emit(run, 'worktree.inspected', report);
}

export function archiveIfDue(d: Decision, sessionKey: string): void {
  if (isPast(d, sessionDueAt(d.session(sessionKey)))) d.emit(sessionKey, 'session.archived', {});
}

export function expireQuestionIfDue(d: Decision, itemId: string): void {
  if (isPast(d, itemDueAt(d.tree.get('item', itemId)))) closeQuestion(d, itemId, 'expired');
}

export function expireBindingIfDue(d: Decision, bindingId: string): void {
  const binding = d.tree.get('binding', bindingId);
  if (!isPast(d, bindingDueAt(binding))) return;
  d.emit(binding.sessionKey, 'thread.unbound', {
    bindingId,
    reason: isPast(d, tooOldAt(binding)) ? 'max_age' : 'idle',
  });
}
