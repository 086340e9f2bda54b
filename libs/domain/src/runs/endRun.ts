import { describedIds } from '../announcements/announcement.js';
import { archiveReported, forwardUnread, reportEnd } from '../announcements/report.js';
import { admitHeld } from '../batches/fanOut.js';
import { closeQuestion } from '../questions/questions.js';
import { recordScheduledEnd } from '../schedules/scheduleFailures.js';
import { replyAsService, replyToPerson } from '../sessions/replies.js';
import type { Input } from '../sessions/session.js';
import { wake } from '../sessions/wake.js';
import { budgetObjection, startFollowUp } from '../spawning/followUp.js';
import { failedAttemptsAfter } from '../spawning/respawnLimit.js';
import { interruptedBy } from '../steps/nextMove.js';
import { isSilent } from '../text/silence.js';
import { unbindSession } from '../threads/threads.js';
import { later } from '../time.js';
import type { Decision } from '../tree/decision.js';
import type { TimeoutReport } from '../values.js';
import type { Ending, Outcome } from './outcome.js';
import { hasEnded, isInTool, type Run } from './run.js';
import { topmostRunsBelow } from './topmostRunsBelow.js';

export interface EndOptions {
  timeout?: TimeoutReport;
  /** Lets a descendant's tool in progress finish. */
  gentle?: boolean;
  /** Part of stopping the whole tree: no model is woken. */
  quiet?: boolean;
}

/** The one place where a run ends. All that follows from the end is in the same commit. */
export function endRun(d: Decision, runId: string, ending: Ending, options: EndOptions = {}): void {
  const run = d.run(runId);
  const outcome = outcomeOf(run, run.finishing ?? ending, options.timeout ?? null);
  const isChild = run.spec.depth > 0;
  const archiveAt = isChild ? later(d.now, d.settings.subagents.archiveAfterMinutes * 60_000) : null;

  for (const { id } of run.steers) d.emit(run, 'steer.missed', { steerId: id });
  for (const id of run.openItems) closeQuestion(d, id, 'withdrawn');
  if (outcome.error) replyToPerson(d, run, `The agent could not finish: ${outcome.error.message}`);
  d.emit(run, 'run.completed', { archiveAt, failedAttempts: failedAttemptsAfter(d, run, outcome), ...outcome });

  const { inbox, spec } = d.session(run.sessionKey);
  // Only what came after this run began may start another, or a run that fails at once would restart for ever.
  const unread = options.quiet ? [] : inbox.filter((input) => input.wakes && input.seq > run.seq);
  if (spec.requesterKey === null) {
    if (unread.length > 0) wake(d, run.sessionKey);
    return;
  }

  forwardUnread(d, run, options.quiet);
  cancelChildren(d, run, options);
  reportEnd(d, d.run(runId), options.quiet);
  if (run.spec.schedule) recordScheduledEnd(d, d.run(runId), run.spec.schedule, options.quiet);
  if (run.spec.thread === 'run') unbindSession(d, run.sessionKey, 'run_ended');
  const wasStopped =
    [ending, outcome].some(({ status }) => status === 'interrupted') || (run.stop && run.stop.reason !== 'stalled');
  const question = unread.findLast((input) => input.kind === 'message');
  if (question && !wasStopped) answerLateMessage(d, run, question);
  archiveReported(d, run);
  admitHeld(d, spec.requesterKey);
}

function answerLateMessage(d: Decision, run: Run, { route }: Input): void {
  const objection = budgetObjection(d, run);
  if (!objection) startFollowUp(d, run.sessionKey, { announce: false, held: false });
  else if (route) replyAsService(d, `The agent cannot answer: ${objection}`, route);
}

function cancelChildren(d: Decision, { sessionKey, spec }: Run, { gentle, quiet }: EndOptions): void {
  if (spec.depth === 0 || d.session(sessionKey).unfinishedBelow === 0) return;
  for (const { id } of topmostRunsBelow(d, sessionKey)) haltRun(d, id, 'cancelled', { gentle, quiet });
}

/** Ends the run now, or, if the stop is gentle and a tool is in progress, when that has finished. */
export function haltRun(d: Decision, runId: string, reason: 'stopped' | 'cancelled', options: EndOptions): void {
  const run = d.run(runId);
  if (hasEnded(run)) return;
  const isBusy = run.status === 'running' && (isInTool(run) || run.finishing !== null);
  if (!options.gentle || !isBusy) return endRun(d, runId, interruptedBy(reason), options);
  if (!run.stop) d.emit(run, 'run.stop_requested', { reason, stall: null, forceAt: null });
  cancelChildren(d, run, options);
}

/**
 * Prepares many runs for a stop. It preloads what their endings will read, because each entity found missing
 * would restart the command. Held runs go first, so that the stop admits none that it is about to end.
 */
export function inStopOrder({ tree }: Decision, runs: readonly Run[]): Run[] {
  const present = (ids: (string | null)[]): string[] => [...new Set(ids.filter((id) => id !== null))];
  const sessions = tree.getAll('session', present(runs.map((run) => run.sessionKey)));
  const unread = sessions.flatMap(({ inbox }) => inbox.map(({ kind, id }) => (kind === 'result' ? id : null)));
  const answering = runs.flatMap(({ calls }) =>
    calls.map(({ state }) => (state.is === 'answered' ? state.announcementId : null)),
  );
  const items = tree.getAll('item', present([...unread, ...answering, ...runs.flatMap((run) => run.openItems)]));
  const batches = tree.getAll('delegation', present(runs.map((run) => run.spec.delegationId)));
  const reported = [...items, ...batches].flatMap(({ spec }) => ('runIds' in spec ? describedIds(spec.runIds) : []));
  tree.abridgedRuns(present(reported));
  tree.getAll('binding', present(sessions.map((session) => session.bindingId)));
  return runs.toSorted((a, b) => Number(b.held) - Number(a.held));
}

function outcomeOf(run: Run, ending: Ending, timeout: TimeoutReport | null): Outcome {
  const { status, exitReason, error } = ending;
  const said = isSilent(run.lastText) ? null : (run.lastText ?? '');
  const hasPartial = status !== 'completed' && (status !== 'failed' || run.cutAnswer !== null);
  return {
    status,
    exitReason,
    error,
    result: status === 'completed' ? said : null,
    partialResult: hasPartial && said ? said : null,
    output: status === 'completed' && run.outputCheck && 'value' in run.outputCheck ? run.outputCheck.value : null,
    missedSteers: run.steers.map((steer) => steer.text),
    timeout: status === 'timed_out' ? timeout : null,
  };
}
