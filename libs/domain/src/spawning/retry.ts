import { Refusal } from '../refusal.js';
import type { AbridgedRun } from '../runs/abridgedRun.js';
import { hasEnded, wasStopped, worktreeToInspect, type Run } from '../runs/run.js';
import type { RunSpec } from '../runs/runSpec.js';
import { openSession } from '../sessions/sessions.js';
import { notice } from '../steps/inputs.js';
import { quote } from '../text/quote.js';
import { Decision } from '../tree/decision.js';
import { pausable, type Pausable } from '../tree/pausable.js';
import { assertKeyMayUse } from './agents.js';
import { whereItLeftOff } from './followUp.js';
import { siblingSpec } from './rerun.js';
import { assertRoomForChildren, startChild } from './spawn.js';

export interface RetryOrder {
  model?: string;
}

/** Why a run cannot be retried, or `null` when it can. */
function whyNotRetryable(d: Decision, run: Run): string | null {
  if (!hasEnded(run)) return 'it has not ended';
  if (run.status === 'completed') return 'it completed: send it a follow-up, or fork it';
  // Going on from the same point twice would repeat whatever the first retry did.
  if (run.retriedBy) return `run ${run.retriedBy} has retried it already`;
  const { lastRunId } = d.session(run.sessionKey);
  return lastRunId === run.id ? null : `its session has gone on in run ${lastRunId}`;
}

function briefingOf({ spec, outcome }: Run, briefed: boolean): string | null {
  const cause = outcome?.error?.message ?? outcome?.exitReason ?? '';
  const carryOn = notice(
    `Your last attempt at the task ended early: ${quote(cause, 500)}. Carry on from where it stopped, and do not ` +
      'redo what is done. A call without a result may have had its effect: check before you repeat it.',
  );
  return briefed ? carryOn : spec.context;
}

/** Starts the sibling that goes on from the end of `source`, in the folder where that worked. */
function startRetry(d: Decision, runId: string, source: Run, order: RetryOrder, place: Partial<RunSpec> = {}): Run {
  if (worktreeToInspect(source)) {
    throw new Refusal('unavailable', `the worktree of run ${source.id} is still being inspected: try again shortly`);
  }
  const isNative = source.spec.runtime.type === 'native';
  // A harness keeps its own transcript, if it got as far as opening a session.
  const briefed = (isNative ? source.briefedSeq : source.harnessSessionId) !== null;
  const sibling = whereItLeftOff(source, siblingSpec(d, source, briefed, order.model));
  const attachments = [...(sibling.attachments ?? []), ...(source.missedAttachments ?? [])];
  const spec: RunSpec = {
    ...sibling,
    ...(attachments.length > 0 && { attachments }),
    context: briefingOf(source, briefed),
    announce: source.spec.announce,
    retryOf: source.id,
    ...place,
  };
  const fork = { sessionKey: source.sessionKey, throughSeq: source.endedSeq ?? d.tree.seq };
  const run = startChild(d, runId, spec, isNative ? fork : null);
  for (const text of source.outcome?.missedSteers ?? []) d.emit(run, 'steer.queued', { steerId: d.newId(), text });
  return d.run(runId);
}

export function retryRun(d: Decision, runId: string, order: RetryOrder): Run {
  const source = d.run(runId);
  const { requesterKey } = source.spec;
  const problem =
    requesterKey === null ? 'it is a top-level turn: send its session a message' : whyNotRetryable(d, source);
  if (problem || requesterKey === null)
    throw new Refusal('not_retryable', `run ${runId} cannot be retried: ${problem}`);
  d.assertSpawningNotPaused();
  assertRoomForChildren(d, openSession(d, requesterKey), 1);
  return startRetry(d, d.newId(), source, order);
}

/** The newest attempt at each run's task, without its result. Each round of retries is loaded at once. */
function latestAttempts(d: Decision, runIds: readonly string[]): AbridgedRun[] {
  const runs = d.tree.abridgedRuns(runIds, 0);
  if (!runs.some((run) => run.retriedBy)) return runs;
  return latestAttempts(
    d,
    runs.map((run) => run.retriedBy ?? run.id),
  );
}

/** A new batch of the tasks whose latest attempt failed. Those that somebody stopped are left alone. */
export const retryBatch = pausable(function* (
  d: Decision,
  batchId: string,
  order: RetryOrder,
  permittedAgents: readonly string[] | null = null,
): Pausable<{ delegationId: string; runs: Run[] }> {
  const { sessionKey, spec } = d.tree.get('delegation', batchId);
  const originals = d.tree.abridgedRuns(spec.runIds, 0);
  const attempts = latestAttempts(d, spec.runIds).map((source, index) => ({
    source,
    taskIndex: originals[index]?.spec.taskIndex ?? index,
  }));
  const unfinished = attempts.filter(({ source }) => source.status !== 'completed' && !wasStopped(source));
  d.tree.getAll(
    'session',
    unfinished.map(({ source }) => source.sessionKey),
  );
  const failed = unfinished.filter(({ source }) => whyNotRetryable(d, source) === null);
  if (failed.length === 0)
    throw new Refusal('not_retryable', `batch ${batchId} has no failed task that can be retried`);
  for (const { source } of failed) assertKeyMayUse(permittedAgents, source.spec.agentId);
  d.assertSpawningNotPaused();
  assertRoomForChildren(d, openSession(d, sessionKey), failed.length);

  d.tree.getAll(
    'run',
    failed.map(({ source }) => source.id),
  );
  const delegationId = d.newId();
  const members = failed.map((task) => ({ ...task, runId: d.newId() }));
  d.emit(sessionKey, 'delegation.dispatched', {
    delegationId,
    runIds: members.map(({ runId }) => runId),
    announce: spec.announce,
    call: null,
    taskIndexes: members.map(({ taskIndex }) => taskIndex),
  });
  const runs: Run[] = [];
  for (const { runId, source, taskIndex } of members) {
    runs.push(startRetry(d, runId, d.run(source.id), order, { delegationId, taskIndex }));
    yield;
  }
  return { delegationId, runs };
});
