import type { RunSpec } from '../events/runEvents.js';
import type { Run } from '../state/run.js';
import type { Decision } from './decision.js';

/** The spec of a new run that takes after an earlier one, outside its batch and thread. */
export function successorSpec({ spec }: Run): RunSpec {
  return { ...spec, context: null, delegationId: null, taskIndex: null, thread: null, warnings: [] };
}

/** Starts a new run in an ended child's session, to answer the message in its inbox. */
export function startFollowUp(d: Decision, sessionKey: string, how: Pick<RunSpec, 'announce' | 'held'>): void {
  const { lastRunId, inbox } = d.session(sessionKey);
  if (lastRunId === null) throw new Error(`session ${sessionKey} has had no run`);
  const last = d.run(lastRunId);
  const { runtime } = last.spec;
  const keptWorktree = last.worktree !== 'wanted' && last.worktreeReport?.pruned === false ? last.worktree : null;
  d.emit({ id: d.newId(), sessionKey }, 'run.spawned', {
    ...successorSpec(last),
    ...how,
    ...(keptWorktree && { cwd: keptWorktree.folder, wantsWorktree: false }),
    origin: 'follow_up',
    task: inbox.findLast((input) => input.kind === 'message')?.text ?? last.spec.task,
    runtime: runtime.type === 'acp' ? { ...runtime, resumeSessionId: last.harnessSessionId } : runtime,
    // The schema was for the task, and this is another question.
    outputSchema: null,
  });
}
