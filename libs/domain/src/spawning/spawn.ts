import { budgetsOver, spentBudget } from './budgets.js';
import type { RunSpec } from '../runs/runSpec.js';
import type { SessionSpec } from '../sessions/sessionEvents.js';
import { Refusal } from '../refusal.js';
import type { Run } from '../runs/run.js';
import { childKey, type Session } from '../sessions/session.js';
import type { Decision } from '../tree/decision.js';
import { planSpawn } from './planSpawn.js';
import { openSession } from '../sessions/sessions.js';
import type { SpawnFacts, SpawnOrder } from './spawnOrder.js';
import { withCause } from '../runs/cause.js';
import { withRequirements } from '../tools/newerTools.js';
import { bindThread } from '../threads/threads.js';
import { assertMayRespawn } from './respawnLimit.js';

const MAX_FORK_TOKENS = 100_000;
const MAX_SPAWNS_PER_TURN = 50;

export function spawn(d: Decision, requesterKey: string, order: SpawnOrder, facts: SpawnFacts): Run {
  const requester = openSession(d, requesterKey);
  d.assertSpawningNotPaused();
  assertMaySpawn(d, requester, 1, facts.byModel);
  const spec = planSpawn(d, requester, order, facts);
  // A thread carries the conversation on, where there is one to carry.
  const forksByDefault = !!order.thread && requester.spec.kind !== 'external' && spec.runtime.type === 'native';
  const fork = (order.fork ?? forksByDefault) ? forkPoint(d, requester, spec) : null;
  const run = startChild(d, d.newId(), spec, fork);
  if (order.thread) bindThread(d, run.sessionKey, order.thread.route);
  return run;
}

export function startChild(d: Decision, runId: string, spec: RunSpec, fork: SessionSpec['fork']): Run {
  const { sessionId, agentId, requesterKey, depth, metadata } = spec;
  const sessionKey = childKey(requesterKey ?? d.tree.rootKey, agentId, sessionId);
  d.emit(sessionKey, 'session.created', {
    sessionId,
    kind: 'subagent',
    agentId,
    requesterKey,
    depth,
    metadata,
    fork,
    model: null,
    instructions: null,
    route: null,
    budget: null,
    fanOut: null,
    callerTools: [],
  });
  d.emit({ id: runId, sessionKey }, 'run.spawned', withCause(d, withRequirements(d, spec)));
  return d.run(runId);
}

function forkPoint(d: Decision, requester: Session, { runtime, warnings }: RunSpec): SessionSpec['fork'] {
  if (requester.spec.kind === 'external') {
    throw new Refusal('no_transcript', 'context "fork" needs a transcript, and an external session has none');
  }
  const tokens = requester.context?.used ?? 0;
  const limit = Math.min(MAX_FORK_TOKENS, runtime.type === 'native' ? runtime.models[0].contextWindow : 0);
  if (tokens <= limit) return { sessionKey: requester.id, throughSeq: d.tree.seq };
  warnings.push(`the transcript has ${tokens} tokens, past the ${limit} that a fork may take, so it starts isolated`);
  return null;
}

export function assertRoomForChildren(d: Decision, requester: Session, count: number): void {
  const { maxChildrenPerAgent, maxQueued } = d.settings.subagents;
  const [limit, setting] = requester.spec.fanOut
    ? [maxQueued, 'maxQueued']
    : [maxChildrenPerAgent, 'maxChildrenPerAgent'];
  if (requester.children + count > limit) {
    const state = `session ${requester.id} has ${requester.children} unfinished children`;
    throw new Refusal('child_limit', `${state}, and ${count} more would pass subagents.${setting} (${limit})`);
  }
  const spent = spentBudget(budgetsOver(d, requester.id), count);
  if (spent) throw new Refusal('budget_exceeded', spent);
}

export function assertMaySpawn(d: Decision, requester: Session, count: number, byModel: boolean): void {
  const { maxSpawnDepth, orchestratorEnabled } = d.settings.subagents;
  const { depth } = requester.spec;
  const run = d.tree.activeRun(requester);
  if (depth >= maxSpawnDepth) {
    throw new Refusal(
      'depth_limit',
      `a child would be at depth ${depth + 1}, past subagents.maxSpawnDepth (${maxSpawnDepth})`,
    );
  }
  if (depth > 0 && (!run || run.finishing || run.stop)) {
    throw new Refusal('run_ended', `session ${requester.id} has ended, so it can have no more children`);
  }
  if (depth > 0 && (run?.spec.role !== 'orchestrator' || !orchestratorEnabled)) {
    throw new Refusal('depth_limit', `session ${requester.id} is a leaf: see role and delegation.orchestrator_enabled`);
  }
  if (byModel) assertMayRespawn(d, requester);
  if (byModel && run && run.spawnedThisTurn + count > MAX_SPAWNS_PER_TURN) {
    throw new Refusal(
      'turn_spawn_limit',
      `one turn may start ${MAX_SPAWNS_PER_TURN} children, and this one has started ${run.spawnedThisTurn}`,
    );
  }
  assertRoomForChildren(d, requester, count);
}
