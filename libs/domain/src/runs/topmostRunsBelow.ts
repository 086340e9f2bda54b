import { isBelow } from '../sessions/session.js';
import type { Decision } from '../tree/decision.js';
import { EVERYONE } from '../tree/tree.js';
import type { Run } from './run.js';

/** Those whose stop reaches all that is unfinished below a session: its children, and retries whose requester has ended. */
export function topmostRunsBelow(d: Decision, sessionKey: string): Run[] {
  const children = d.tree.unfinishedRuns(sessionKey);
  const { unfinishedBelow } = d.session(sessionKey);
  if (unfinishedBelow === children.length) return children;
  const sessions = d.tree.getAll(
    'session',
    children.map((run) => run.sessionKey),
  );
  if (unfinishedBelow === sessions.reduce((sum, each) => sum + 1 + each.unfinishedBelow, 0)) return children;

  const below = d.tree.unfinishedRuns(EVERYONE).filter((run) => isBelow(run.sessionKey, sessionKey));
  const active = new Set<string | null>(below.map((run) => run.sessionKey));
  return below.filter(({ spec }) => !active.has(spec.requesterKey));
}
