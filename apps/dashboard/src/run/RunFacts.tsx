import type { ReactNode } from 'react';
import type { Run } from '#contracts/runs';
import { Figure } from '../ui/badges.js';
import { formatCount, formatTime, plural } from '../ui/format.js';

export function RunFacts({ run }: { run: Run }): ReactNode {
  const { usage, worktree } = run;
  const facts = {
    Run: run.runId,
    Session: run.sessionKey,
    Agent: `${run.agentId} (${run.role})`,
    Spawned: formatTime(run.createdAt),
    Archived: run.archivedAt && formatTime(run.archivedAt),
    Tokens: `${formatCount(usage.input)} in (${formatCount(usage.cacheRead)} cached), ${formatCount(usage.output)} out`,
    Files: run.filesTouched.join('\n'),
    Worktree: worktree && `${worktree.branch}, ${plural(worktree.commits, 'commit')}${worktree.dirty ? ', dirty' : ''}`,
    Metadata: Object.entries(run.metadata)
      .map((pair) => pair.join(' = '))
      .join('\n'),
  };
  return (
    <details>
      <summary>Details{run.filesTouched.length > 0 && ` and ${plural(run.filesTouched.length, 'file')}`}</summary>
      <dl className="facts">
        {Object.entries(facts).map(
          ([label, value]) =>
            value && (
              <Figure key={label} label={label}>
                {value}
              </Figure>
            ),
        )}
      </dl>
    </details>
  );
}

export function Ending({ run }: { run: Run }): ReactNode {
  if (!run.endedAt) return null;
  const { status, exitReason, error, timeout, missedSteers } = run;
  const reason = error?.message ?? (exitReason === status ? null : exitReason?.replace('_', ' '));
  const lines = [
    `${status.replace('_', ' ')} at ${formatTime(run.endedAt)}${reason ? `: ${reason}` : ''}`,
    timeout?.diagnosis,
    ...missedSteers.map((steer) => `Never saw the steer: ${steer}`),
  ];
  return (
    <p className="note text ending" data-status={status}>
      {lines.filter(Boolean).join('\n')}
    </p>
  );
}
