import { isDeepStrictEqual } from 'node:util';
import { admitHeld } from '../batches/fanOut.js';
import { Refusal } from '../refusal.js';
import { agentOf } from '../spawning/agents.js';
import { Decision } from '../tree/decision.js';
import type { Session } from './session.js';
import type { SessionChanges } from './sessionEvents.js';
import { assertUsableSettings, openSession } from './sessions.js';

/** The settings in `wanted` that the session does not have. */
export function differingSettings({ spec, route }: Session, wanted: SessionChanges): (keyof SessionChanges)[] {
  const present = { ...spec, route };
  return (Object.keys(wanted) as (keyof SessionChanges)[]).filter(
    (name) => wanted[name] !== undefined && !isDeepStrictEqual(wanted[name], present[name]),
  );
}

export function updateSession(d: Decision, sessionKey: string, wanted: SessionChanges): void {
  const session = openSession(d, sessionKey);
  if (session.spec.depth > 0) throw new Refusal('invalid_request', 'only a top-level session can be changed');
  const names = differingSettings(session, wanted);
  if (names.length === 0) return;
  const pick = (from: SessionChanges): SessionChanges => Object.fromEntries(names.map((name) => [name, from[name]]));
  const changes = pick(wanted);
  const { kind, agentId, model, budget } = { ...session.spec, ...changes };
  // What stays as it is must not stand in the way of a change, even if the configuration has since dropped it.
  const affectsPrice = 'model' in changes || 'budget' in changes;
  const checked = affectsPrice ? { model, budget } : { model: null, budget: null };
  assertUsableSettings(d, agentOf(d.settings, agentId), kind, { route: null, fanOut: null, ...changes, ...checked });
  // At once, since each held run that is found missing would restart the command.
  if (session.held && 'fanOut' in changes) d.tree.unfinishedRuns(sessionKey);
  d.emit(sessionKey, 'session.updated', { changes, previous: pick(session.spec) });
  admitHeld(d, sessionKey);
}
