import { modelName, type ModelRef } from '../model.js';
import { Refusal } from '../refusal.js';
import type { NativeRuntime, RunSpec } from '../runs/runSpec.js';
import type { Session } from '../sessions/session.js';
import type { AgentSettings, Settings } from '../settings.js';
import { commonModels, matchesModel } from './tenantLimits.js';

/** The only agent of a file that declares none. */
export const MAIN_AGENT_ID = 'main';

/** The agent of a session or run that exists. */
export function findAgent({ agents, formerMain }: Settings, agentId: string): AgentSettings | undefined {
  return agents.get(agentId) ?? (agentId === formerMain?.id ? formerMain : undefined);
}

export const agentOf = (settings: Settings, agentId: string): AgentSettings =>
  findAgent(settings, agentId) ?? configuredAgent(settings, agentId);

/** An agent that a new session may have. */
export function configuredAgent(settings: Settings, agentId: string): AgentSettings {
  const agent = settings.agents.get(agentId);
  if (agent) return agent;
  const known = [...settings.agents.keys()].join(', ');
  throw new Refusal(
    'unknown_agent',
    `agentId ${JSON.stringify(agentId)} is not one of the configured agents: ${known}`,
  );
}

function mayUseModel({ allowedModels }: AgentSettings, model: ModelRef): boolean {
  return allowedModels.length === 0 || matchesModel(allowedModels, model);
}

export function assertMayUseModel(agent: AgentSettings, model: ModelRef): void {
  if (mayUseModel(agent, model)) return;
  throw new Refusal(
    'forbidden',
    `modelPolicy.allow of ${agent.id} does not allow ${modelName(model)}; allowed: ${agent.allowedModels.join(', ')}`,
  );
}

/** The models that this agent and this tenant may both use. */
export function usableModelNames({ modelNames, tenant }: Settings, { allowedModels }: AgentSettings): string[] {
  const ofAgent = commonModels(modelNames, allowedModels.length > 0 ? allowedModels : ['*']);
  return commonModels(ofAgent, tenant?.models ?? ['*']);
}

/** For a model that a caller names outright, where falling back to another would be a surprise. */
export function usableModel(settings: Settings, agent: AgentSettings, name: string): ModelRef {
  const model = settings.findModel(name);
  if (!model) {
    const known = usableModelNames(settings, agent).join(', ');
    throw new Refusal('unknown_model', `model ${JSON.stringify(name)} is in no provider's models; there are: ${known}`);
  }
  assertMayUseModel(agent, model);
  return model;
}

/** The agents that it may name in a spawn: itself first, the rest sorted. Ids no longer configured are left out. */
export function spawnableAgents(settings: Settings, requester: AgentSettings): AgentSettings[] {
  const allowed = requester.subagents.allowAgents ?? [requester.id];
  return [...new Set([requester, ...settings.agents.values()])]
    .filter(({ id }) => allowed.includes('*') || allowed.includes(id))
    .sort((a, b) => Number(b.id === requester.id) - Number(a.id === requester.id) || a.id.localeCompare(b.id));
}

/** A key without a list of agents may use them all. */
export const keyMayUse = (permittedAgents: readonly string[] | null, agentId: string): boolean =>
  permittedAgents?.includes(agentId) ?? true;

export function assertKeyMayUse(permittedAgents: readonly string[] | null, agentId: string): void {
  if (keyMayUse(permittedAgents, agentId)) return;
  throw new Refusal('forbidden', `this key's agents do not include ${agentId}`);
}

export function placeOf(
  settings: Settings,
  agent: AgentSettings,
  isMainSession: boolean,
): Pick<RunSpec, 'workspace' | 'sandboxed' | 'backend'> {
  const { mode, backend } = agent.sandbox;
  const sandboxed = mode === 'all' || (mode === 'non-main' && !isMainSession);
  return { workspace: agent.workspace, sandboxed, backend: sandboxed ? backend : settings.tools.backend };
}

export const isMainSession = (session: Session): boolean => session.id === `agent:${session.spec.agentId}:main`;

export function topLevelRuntime(settings: Settings, agent: AgentSettings, name: string | null): NativeRuntime {
  const chosen = name === null ? undefined : settings.findModel(name);
  return {
    type: 'native',
    models: chosen && mayUseModel(agent, chosen) ? [chosen] : agent.model,
    thinking: agent.thinking,
  };
}
