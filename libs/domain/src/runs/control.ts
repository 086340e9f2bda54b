import type { Delegation } from '../batches/delegation.js';
import type { Attachment } from '../files/attachments.js';
import { Refusal } from '../refusal.js';
import type { Session } from '../sessions/session.js';
import { wake } from '../sessions/wake.js';
import type { Decision } from '../tree/decision.js';
import { pausable, pausably, type Pausable } from '../tree/pausable.js';
import { EVERYONE } from '../tree/tree.js';
import { haltRun, inStopOrder } from './endRun.js';
import { acceptsSteer, hasEnded, type Run } from './run.js';

const MAX_UNREAD_INPUTS = 100;
const MAX_UNREAD_CHARS = 2_000_000;

export function assertInboxHasRoom({ id, inbox }: Session): void {
  const written = inbox.filter(({ kind }) => kind === 'message' || kind === 'steer');
  const chars = written.reduce((sum, { text }) => sum + text.length, 0);
  if (written.length < MAX_UNREAD_INPUTS && chars < MAX_UNREAD_CHARS) return;
  const limits = `${MAX_UNREAD_INPUTS} messages or ${MAX_UNREAD_CHARS} characters`;
  throw new Refusal('inbox_full', `session ${id} has reached the limit of unread input (${limits})`);
}

function openRun(d: Decision, runId: string, action: string): Run {
  const run = d.run(runId);
  if (acceptsSteer(run)) return run;
  throw new Refusal(
    'run_ended',
    `cannot ${action} run ${runId}: it ${hasEnded(run) ? `has ended as ${run.status}` : 'is ending'}`,
  );
}

export function steerRun(d: Decision, runId: string, text: string, attachments?: Attachment[]): string {
  const run = openRun(d, runId, 'steer');
  assertInboxHasRoom(d.session(run.sessionKey));
  const steerId = d.newId();
  d.emit(run, 'steer.queued', { steerId, text, ...(attachments && { attachments }) });
  wake(d, run.sessionKey);
  return steerId;
}

/** Returns the runs that had not ended yet. */
export const stopRuns = pausable(function* (
  d: Decision,
  runIds: readonly string[],
  force: boolean,
): Pausable<string[]> {
  const runs = d.tree.getAll('run', runIds).filter((run) => !hasEnded(run));
  const keys = new Set(runs.map((run) => run.sessionKey));
  const hasDescendants = d.tree.getAll('session', [...keys]).some(({ unfinishedBelow }) => unfinishedBelow > 0);
  const reached = hasDescendants ? d.tree.unfinishedRuns(EVERYONE) : runs;
  for (const { id } of inStopOrder(d, reached).filter((run) => keys.has(run.sessionKey))) {
    haltRun(d, id, 'stopped', { gentle: !force });
    yield;
  }
  return runs.map(({ id }) => id);
});

/** Reads only the unfinished runs, whose number is limited, and none of the results. */
export const stopBatch = pausable(function* (
  d: Decision,
  { id, sessionKey }: Delegation,
  force: boolean,
): Pausable<string[]> {
  const runIds = d.tree.unfinishedRuns(sessionKey).flatMap((run) => (run.spec.delegationId === id ? run.id : []));
  return yield* pausably(stopRuns, d, runIds, force);
});

export function pauseRun(d: Decision, runId: string): void {
  const run = openRun(d, runId, 'pause');
  if (run.status === 'paused' || run.pauseRequested) return;
  d.emit(run, run.status === 'running' ? 'run.pause_requested' : 'run.paused', {});
}

export function resumeRun(d: Decision, runId: string): void {
  const run = openRun(d, runId, 'resume');
  if (run.status === 'paused' || run.pauseRequested) d.emit(run, 'run.resumed', {});
}
