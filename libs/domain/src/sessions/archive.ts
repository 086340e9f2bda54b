import { isPast } from '../time.js';
import type { Decision } from '../tree/decision.js';
import { sessionDueAt } from './session.js';

/** Archives a child's session and each of its runs, of which a long thread has many. */
export function archiveSession(d: Decision, sessionKey: string): void {
  const last = d.tree.lastRun(d.session(sessionKey));
  if (last) d.tree.preloadEarlierRuns(last);
  d.emit(sessionKey, 'session.archived', {});
}

/** Harmless when called early or twice. */
export function archiveIfDue(d: Decision, sessionKey: string): void {
  if (isPast(d.now, sessionDueAt(d.session(sessionKey)))) archiveSession(d, sessionKey);
}
