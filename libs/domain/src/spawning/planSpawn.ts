import { mustHold } from '../batches/fanOut.js';
import { Refusal } from '../refusal.js';
import type { Run } from '../runs/run.js';
import type { RunSpec } from '../runs/runSpec.js';
import type { Session } from '../sessions/session.js';
import { currentSpec } from '../sessions/wake.js';
import { offeredTools, withCallerTools } from '../tools/offeredTools.js';
import type { CatalogTool } from '../tools/toolNames.js';
import type { Decision } from '../tree/decision.js';
import { agentOf, assertKeyMayUse, placeOf } from './agents.js';
import { budgetsOver, tighterBudget } from './budgets.js';
import { enforceableRuntime, planRuntime, targetAgent } from './planRuntime.js';
import type { SpawnFacts, SpawnOrder } from './spawnOrder.js';
import { allowedForTenant } from './tenantLimits.js';

/** Resolves an order against today's configuration, once: the run and every replay of it keep the result. */
export function planSpawn(d: Decision, requester: Session, order: SpawnOrder, facts: SpawnFacts): RunSpec {
  const { settings } = d;
  const parent = currentSpec(d.tree, settings, requester);
  const agent = targetAgent(settings, agentOf(settings, parent.agentId), order);
  assertKeyMayUse(facts.permittedAgents, agent.id);
  const warnings = [...facts.warnings];
  const depth = parent.depth + 1;
  const budget = tighterBudget(order.budget ?? null, depth === 1 ? settings.subagents.budget : null);
  const budgets = [...budgetsOver(d, requester.id).map((scope) => scope.budget), ...(budget ? [budget] : [])];
  const planned = allowedForTenant(settings, planRuntime(settings, agent, parent, order, warnings));
  const runtime = enforceableRuntime(planned, budgets);
  if (runtime.type === 'acp' && runtime.streamToParent && requester.spec.kind === 'external') {
    warnings.push("streamTo needs a requester with a model, and was ignored: follow the run's log instead");
  }

  const place = placeOf(settings, agent, false);
  assertSandboxRules(parent, order, agent.id, place.sandboxed, runtime);
  const { worktreeIsolation, maxSpawnDepth, orchestratorEnabled } = settings.subagents;
  const { localFiles } = settings.backends[place.backend];
  if (worktreeIsolation && !localFiles)
    warnings.push(`the ${place.backend} backend has no worktrees, so it shares the folder`);

  const wantsToOrchestrate = order.origin === 'spawn' || order.role === 'orchestrator';
  const mayOrchestrate = orchestratorEnabled && depth < maxSpawnDepth && runtime.type === 'native';
  if (order.role === 'orchestrator' && !mayOrchestrate) {
    warnings.push('it runs as a leaf: see subagents.maxSpawnDepth and delegation.orchestrator_enabled');
  }
  const role = wantsToOrchestrate && mayOrchestrate ? 'orchestrator' : 'leaf';
  const route = order.route ?? d.tree.activeRun(requester)?.route ?? parent.route;

  const catalog = withCallerTools(facts.catalog, d.tree.root.spec.callerTools);
  // An agent that the operator allowed brings its own tools.
  const inherited = agent.id === parent.agentId ? offeredTools(settings, parent, catalog) : null;
  const subject = { agentId: agent.id, runtime, route, role, depth } as const;
  const allowed = offeredTools(settings, { sandboxed: place.sandboxed, tools: inherited, ...subject }, catalog);

  return {
    origin: order.origin,
    sessionId: d.newId(),
    requesterKey: requester.id,
    ...subject,
    task: order.task,
    context: order.context ?? null,
    ...(order.attachments && { attachments: order.attachments }),
    taskName: order.taskName ?? null,
    label: order.label ?? null,
    metadata: { ...parent.metadata, ...order.metadata },
    delegationId: null,
    taskIndex: null,
    tools: order.tools ? narrow(allowed, order.tools, catalog, warnings) : allowed,
    ...place,
    cwd: order.cwd ?? (order.origin === 'delegate' ? folderOf(d.tree.activeRun(requester)) : null),
    wantsWorktree: worktreeIsolation && localFiles && order.origin !== 'review',
    maxIterations: order.maxIterations ?? settings.subagents.maxIterations,
    timeoutSeconds: settings.subagents.runTimeoutSeconds,
    budget,
    outputSchema: order.outputSchema ?? null,
    thread: order.thread?.mode ?? null,
    cleanup: order.cleanup ?? 'keep',
    announce: order.announce ?? true,
    held: mustHold(requester),
    ...(order.schedule !== undefined && { schedule: order.schedule }),
    warnings,
  };
}

/** A delegated task cannot name a folder, so it works where its requester does. */
function folderOf(run: Run | null): string | null {
  return run?.worktree && run.worktree !== 'wanted' ? run.worktree.folder : (run?.spec.cwd ?? null);
}

function assertSandboxRules(
  parent: RunSpec,
  order: SpawnOrder,
  agentId: string,
  sandboxed: boolean,
  runtime: RunSpec['runtime'],
): void {
  if (runtime.type === 'acp' && (sandboxed || order.sandbox === 'require')) {
    throw new Refusal(
      'sandbox_required',
      `an ACP harness runs outside the sandbox that sandbox.mode of ${agentId} or the spawn asks for`,
    );
  }
  if (sandboxed || (!parent.sandboxed && order.sandbox !== 'require')) return;
  const why = parent.sandboxed ? 'the requester is sandboxed' : 'sandbox is "require"';
  throw new Refusal('sandbox_required', `${why}, and sandbox.mode of agent ${agentId} is "off"`);
}

function narrow(
  allowed: string[],
  wanted: readonly string[],
  catalog: readonly CatalogTool[],
  warnings: string[],
): string[] {
  const names = new Set(wanted.map((name) => name.toLowerCase()));
  const known = new Set(catalog.map(({ name }) => name.toLowerCase()));
  const unknown = [...names].filter((name) => !known.has(name));
  if (unknown.length) {
    throw new Refusal(
      'unknown_tool',
      `tools names ${JSON.stringify(unknown)}, but the child can have only: ${allowed.join(', ')}`,
    );
  }
  const kept = allowed.filter((name) => names.delete(name.toLowerCase()));
  if (names.size) warnings.push(`tool policy keeps ${[...names].join(', ')} from the child`);
  return kept;
}
