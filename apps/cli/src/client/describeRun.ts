import type { Run } from '#contracts/runs';
import type { StoredEvent } from '#domain/events/event';
import { shorten } from '#domain/text/quote';
import { formatDuration, formatTokens } from '#domain/runs/statsLine';
import type { Usage } from '#domain/values';
import { oneLine } from './plainText.js';

const MAX_TITLE_CHARS = 60;

export const approvalNote = (url: string, command: string): string =>
  `Waiting for approval at ${url}/#/approvals for: ${oneLine(command)}`;

/** What a person should hear when an event begins a wait that may need them. */
export function waitNote(url: string, { type, data }: StoredEvent): string | null {
  if (type === 'approval.requested') return approvalNote(url, data.command);
  if (type !== 'run.waiting' || !data.provider || data.provider.reason === 'turn') return null;
  return `Waiting for the model: ${oneLine(data.provider.message)}`;
}

export function titleOf({ label, taskName, task, depth }: Pick<Run, 'label' | 'taskName' | 'task' | 'depth'>): string {
  const title = oneLine((label ?? taskName ?? task).slice(0, 1000));
  return shorten(title || (depth === 0 ? 'turn' : 'untitled'), MAX_TITLE_CHARS);
}

export const runtimeOf = ({ startedAt, endedAt }: Run, now = Date.now()): string =>
  startedAt ? formatDuration((endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt)) : '-';

export const spendOf = ({ total, costUsd }: Usage): string =>
  `${formatTokens(total)} tokens${costUsd === null ? '' : `, $${costUsd.toFixed(4)}`}`;

export function statusOf({ status, activity, waitingFor }: Run): string {
  if (waitingFor === 'provider') return 'waiting for its model';
  if (activity?.stalling) return 'stalling';
  return status === 'running' && activity?.currentTool ? `running ${oneLine(activity.currentTool)}` : status;
}
