import type { RunSpec } from '../runs/runSpec.js';
import { modelName } from '../model.js';
import { assertMayUseModel, configuredAgent, spawnableAgents } from './agents.js';
import { Refusal } from '../refusal.js';
import type { AgentSettings, Settings } from '../settings.js';
import type { Budget } from '../values.js';
import type { SpawnOrder } from './spawnOrder.js';

type Runtime = RunSpec['runtime'];

/** With `runtime: "acp"`, an `agentId` that is no configured agent names a harness, run as the requester's agent. */
function namesHarness(settings: Settings, order: Pick<SpawnOrder, 'runtime' | 'agentId'>): boolean {
  return order.runtime === 'acp' && order.agentId !== undefined && !settings.agents.has(order.agentId);
}

export function targetAgent(settings: Settings, requester: AgentSettings, order: SpawnOrder): AgentSettings {
  if (namesHarness(settings, order)) return requester;
  const allowed = spawnableAgents(settings, requester);
  const choices = (): string => allowed.map(({ id }) => id).join(', ') || 'none';
  if (order.agentId === undefined) {
    if (order.origin !== 'spawn' || !requester.subagents.requireAgentId) return requester;
    throw new Refusal('agent_id_required', `subagents.requireAgentId is set, so give agentId; allowed: ${choices()}`);
  }
  const agent = order.agentId === requester.id ? requester : configuredAgent(settings, order.agentId);
  if (allowed.includes(agent)) return agent;
  throw new Refusal(
    'agent_not_allowed',
    `subagents.allowAgents of ${requester.id} does not allow ${agent.id}; allowed: ${choices()}`,
  );
}

export function planRuntime(
  settings: Settings,
  agent: AgentSettings,
  requester: RunSpec,
  order: SpawnOrder,
  warnings: string[],
): Runtime {
  const wantsHarness =
    order.runtime === 'acp' || (order.runtime === undefined && order.origin !== 'review' && agent.harness !== null);
  if (wantsHarness) return planHarness(settings, agent, requester, order, warnings);

  for (const field of ['resumeSessionId', 'streamTo'] as const) {
    if (order[field] !== undefined) warnings.push(`${field} is for runtime "acp" only, and was ignored`);
  }
  const inherited = requester.runtime.type === 'native' ? requester.runtime : null;
  const fallback = agent.subagents.model ?? inherited?.models ?? agent.model;
  const named = order.model === undefined ? undefined : settings.findModel(order.model);
  if (order.model !== undefined && !named) {
    warnings.push(`model ${JSON.stringify(order.model)} is unknown, so ${modelName(fallback[0])} is used`);
  }
  if (named) assertMayUseModel(agent, named);
  const backups = fallback.slice(1).filter((model) => named && modelName(model) !== modelName(named));
  return {
    type: 'native',
    models: order.models ?? (named ? [named, ...backups] : fallback),
    thinking: order.thinking ?? agent.subagents.thinking ?? inherited?.thinking ?? null,
  };
}

function planHarness(
  settings: Settings,
  agent: AgentSettings,
  requester: RunSpec,
  order: SpawnOrder,
  warnings: string[],
): Runtime {
  if (!settings.acp.enabled)
    throw new Refusal('runtime_unavailable', 'runtime "acp" needs acp.enabled, and a tenant that may use it');
  if (requester.sandboxed) throw new Refusal('runtime_unavailable', 'a sandboxed requester cannot use runtime "acp"');
  const harness = (namesHarness(settings, order) ? order.agentId : agent.harness) ?? '';
  if (!settings.acp.harnesses.includes(harness)) {
    throw new Refusal(
      'unknown_agent',
      `with runtime "acp", agentId must name one of acp.agents: ${settings.acp.harnesses.join(', ')}`,
    );
  }
  if (order.fork) throw new Refusal('invalid_request', 'context "fork" is not possible with runtime "acp"');
  if (order.tools) throw new Refusal('invalid_request', 'tools cannot narrow runtime "acp": a harness brings its own');
  for (const field of ['thinking', 'maxIterations'] as const) {
    if (order[field] !== undefined) warnings.push(`${field} does not reach an ACP harness, and was ignored`);
  }
  return {
    type: 'acp',
    harness,
    model: order.model ?? agent.subagents.model?.[0].id ?? null,
    resumeSessionId: order.resumeSessionId ?? null,
    streamToParent: order.streamTo === 'parent',
  };
}

/** Refuses a runtime whose spending a budget could not count, and drops the fallbacks that it could not. */
export function enforceableRuntime(runtime: Runtime, budgets: readonly Budget[]): Runtime {
  const problem = whyUnenforceable(runtime, budgets);
  if (problem) throw new Refusal('budget_unenforceable', problem);
  if (runtime.type === 'acp' || !limitsCost(budgets)) return runtime;
  const [model, ...fallbacks] = runtime.models;
  return { ...runtime, models: [model, ...fallbacks.filter(({ cost }) => cost)] };
}

const limitsCost = (budgets: readonly Budget[]): boolean => budgets.some(({ costUsd }) => costUsd !== undefined);

export function whyUnenforceable(runtime: Runtime, budgets: readonly Budget[]): string | null {
  if (runtime.type === 'acp') {
    const isLimited = limitsCost(budgets) || budgets.some(({ tokens }) => tokens !== undefined);
    return isLimited ? 'a budget in tokens or dollars cannot be enforced on an ACP harness' : null;
  }
  const [model] = runtime.models;
  return model.cost || !limitsCost(budgets)
    ? null
    : `budget.costUsd needs prices, and model ${modelName(model)} has no cost`;
}
