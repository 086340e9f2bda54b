import type { Run } from '#contracts/runs';

const MAX_TASK_CHARS = 200;

const withoutBlanks = (fields: object): object =>
  Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== null && !(Array.isArray(value) && value.length === 0)),
  );

/** What a model needs to tell runs apart. A whole `Run` would crowd its context. */
export function brief({ runId, delegationId, taskName, label, task, status, waitingFor, activity }: Run): object {
  return withoutBlanks({
    runId,
    delegationId,
    taskName,
    label,
    task: task.slice(0, MAX_TASK_CHARS).toWellFormed(),
    status,
    waitingFor,
    currentTool: activity?.currentTool ?? null,
  });
}

export function report(run: Run): object {
  const { exitReason, result, partialResult, error, warnings, missedSteers, filesTouched, worktree, statsLine } = run;
  const ending = {
    exitReason,
    result,
    partialResult,
    error,
    warnings,
    missedSteers,
    filesTouched,
    worktree,
    statsLine,
  };
  const files = run.files.map(({ fileId, name, size }) => ({ fileId, name, size }));
  // An empty list is an output like any other.
  return { ...brief(run), ...withoutBlanks({ ...ending, files }), ...(run.output !== null && { output: run.output }) };
}
