import { Refusal } from '../refusal.js';
import { haltRun, inStopOrder } from '../runs/endRun.js';
import type { AgentSettings } from '../settings.js';
import { configuredAgent, topLevelRuntime, usableModel } from '../spawning/agents.js';
import { assertNoSeconds } from '../spawning/assertNoSeconds.js';
import { allowedForTenant, usableChannels } from '../spawning/tenantLimits.js';
import { enforceableRuntime } from '../spawning/planRuntime.js';
import { unbindSession } from '../threads/threads.js';
import type { Decision } from '../tree/decision.js';
import { pausable, pausably, type Pausable } from '../tree/pausable.js';
import { EVERYONE } from '../tree/tree.js';
import type { Route } from '../values.js';
import { archiveSession } from './archive.js';
import { isBelow, type Session } from './session.js';
import type { SessionSpec } from './sessionEvents.js';

export type SessionRequest = Omit<SessionSpec, 'kind' | 'requesterKey' | 'depth' | 'fork'> & {
  kind: 'hosted' | 'external' | null;
};

export function assertKnownChannel(d: Decision, route: Route | null): void {
  if (!route || usableChannels(d.settings).includes(route.channel)) return;
  const known = usableChannels(d.settings).join(', ') || 'none';
  throw new Refusal(
    'unknown_channel',
    `route.channel ${JSON.stringify(route.channel)} is not in channels, which has: ${known}`,
  );
}

export function openSession(d: Decision, sessionKey: string): Session {
  if (d.tree.root.closedAt) throw new Refusal('session_closed', `session ${d.tree.rootKey} is closed`);
  return d.session(sessionKey);
}

export function assertUsableSettings(
  d: Decision,
  agent: AgentSettings,
  kind: SessionSpec['kind'],
  { route, model, fanOut, budget }: Pick<SessionSpec, 'route' | 'model' | 'fanOut' | 'budget'>,
): void {
  assertKnownChannel(d, route);
  if (model !== null) usableModel(d.settings, agent, model);
  if (model !== null || kind === 'hosted') allowedForTenant(d.settings, topLevelRuntime(d.settings, agent, model));
  if (fanOut && kind !== 'external') throw new Refusal('invalid_request', 'fanOut needs kind: "external"');
  assertNoSeconds(budget, 'session');
  if (budget && kind === 'hosted') enforceableRuntime(topLevelRuntime(d.settings, agent, model), [budget]);
}

/** Returns whether it is new. */
export function createSession(d: Decision, request: SessionRequest): boolean {
  const key = d.tree.rootKey;
  const existing = d.tree.find('session', key);
  if (existing) {
    if (request.kind === null || request.kind === existing.spec.kind) return false;
    throw new Refusal(
      'session_conflict',
      `session ${key} exists with kind "${existing.spec.kind}": choose another name`,
    );
  }
  const kind = request.kind ?? 'hosted';
  assertUsableSettings(d, configuredAgent(d.settings, request.agentId), kind, request);
  d.emit(key, 'session.created', { ...request, kind, requesterKey: null, depth: 0, fork: null });
  return true;
}

/** Forces the session's run and everything below it to end. Returns how many runs that was. */
export const stopSession = pausable(function* (d: Decision, sessionKey: string): Pausable<number> {
  const session = openSession(d, sessionKey);
  d.emit(sessionKey, 'session.stopped', {});
  // Its own requester is outside what is being stopped, and must hear.
  if (session.runId) haltRun(d, session.runId, 'stopped', { quiet: session.spec.depth === 0 });
  if (d.session(sessionKey).unfinishedBelow > 0) {
    const below = d.tree.unfinishedRuns(EVERYONE).filter((run) => isBelow(run.sessionKey, sessionKey));
    for (const run of inStopOrder(d, below)) {
      haltRun(d, run.id, run.spec.requesterKey === sessionKey ? 'stopped' : 'cancelled', {
        quiet: session.spec.depth === 0,
      });
      yield;
    }
  }
  return session.unfinishedBelow + (session.runId ? 1 : 0);
});

export const endSession = pausable(function* (
  d: Decision,
  sessionKey: string,
  how: 'reset' | 'closed',
): Pausable<number> {
  const stopped = yield* pausably(stopSession, d, sessionKey);
  const { inbox, spec } = d.session(sessionKey);
  const unread = inbox.flatMap(({ kind, id }) => (kind === 'result' && id ? [id] : []));
  for (const { id, delivery } of d.tree.getAll('item', unread)) {
    if (delivery !== 'delivered')
      d.emit(sessionKey, 'delivery.failed', { itemId: id, reason: `the session was ${how}` });
  }
  if (how === 'reset') d.emit(sessionKey, 'session.reset', {});
  else if (spec.depth === 0) {
    for (const name of d.session(sessionKey).schedules ?? []) d.emit(sessionKey, 'schedule.removed', { name });
    d.emit(sessionKey, 'session.closed', {});
  } else {
    unbindSession(d, sessionKey, 'session_ended');
    if (!d.session(sessionKey).archivedAt) archiveSession(d, sessionKey);
  }
  return stopped;
});
