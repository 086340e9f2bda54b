import type { AgentSettings, ApprovalMode, Settings } from '#domain/settings';
import type { ModelChoices } from './modelChoices.js';
import { resolveSandbox } from './sandbox.js';
import type { AgentSection } from './schema/agents.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';
import { resolveToolScope } from './toolSettings.js';

export interface AgentContext {
  file: FileConfig;
  models: ModelChoices;
  acp: Settings['acp'];
  source: Source;
}

export function resolveAgents(context: AgentContext): { agents: Map<string, AgentSettings>; main: AgentSettings } {
  const { file, source } = context;
  const [first = { id: 'main' }, ...others] = file.agents?.list ?? [];
  const list = [first, ...others];

  // Ids name folders, and some file systems ignore case.
  const ids = new Map<string, string>();
  for (const [index, { id }] of list.entries()) {
    if (ids.has(id.toLowerCase())) source.fail(`agents.list[${index}].id`, `"${id}" is the id of another agent too`);
    ids.set(id.toLowerCase(), id);
  }
  const marked = list.filter((agent) => agent.default);
  if (marked.length > 1) source.fail('agents.list', 'only one agent can have `default: true`');

  const mainSection = marked[0] ?? list.find(({ id }) => id === 'main') ?? first;
  const resolve = (agent: AgentSection): AgentSettings =>
    resolveAgent(agent, `agents.list[${list.indexOf(agent)}]`, ids, context);
  const main = resolve(mainSection);
  return { agents: new Map(list.map((agent) => [agent.id, agent === mainSection ? main : resolve(agent)])), main };
}

function resolveAgent(
  agent: AgentSection,
  key: string,
  ids: ReadonlyMap<string, string>,
  context: AgentContext,
): AgentSettings {
  const { file, models, source } = context;
  const defaults = file.agents?.defaults ?? {};
  const subagents = { ...defaults.subagents, ...agent.subagents };
  const model = models.forAgent(agent.model, `${key}.model`);
  const workspace = agent.workspace ?? defaults.workspace;
  const thinking = source.agreed({
    'agents.defaults.thinkingDefault': defaults.thinkingDefault,
    'agent.reasoning_effort': file.agent?.reasoning_effort,
  });
  const childThinking = source.agreed({
    'agents.defaults.subagents.thinking': defaults.subagents?.thinking,
    'delegation.reasoning_effort': file.delegation?.reasoning_effort,
  });
  const approvalMode = defaultApprovalMode(file, source);
  return {
    id: agent.id,
    name: agent.name ?? null,
    model,
    thinking: agent.thinkingDefault ?? thinking ?? null,
    workspace: workspace === undefined ? null : source.path(workspace),
    subagents: {
      model: models.forChildren(agent.subagents?.model, `${key}.subagents.model`, model[0]),
      thinking: agent.subagents?.thinking ?? childThinking ?? null,
      allowAgents: subagents.allowAgents?.map((id) => ids.get(id.toLowerCase()) ?? id) ?? null,
      requireAgentId: subagents.requireAgentId ?? false,
      delegationMode: subagents.delegationMode ?? 'suggest',
    },
    tools: resolveToolScope(agent.tools, `${key}.tools`, source),
    sandbox: resolveSandbox(agent, key, file, source),
    approvalMode: agent.approvals?.mode ?? approvalMode,
    harness: harnessOf(agent, key, context),
  };
}

function defaultApprovalMode(file: FileConfig, source: Source): ApprovalMode {
  const written = file.approvals?.mode;
  // Hermes's modes are for the agent that a person talks to. Its children go by `subagent_auto_approve` alone.
  const isHermesMode = written === 'manual' || written === 'smart' || written === 'off';
  const autoApprove = file.delegation?.subagent_auto_approve;
  const mode =
    source.agreed<ApprovalMode>({
      'approvals.mode': isHermesMode ? undefined : written,
      'agents.defaults.approvals.mode': file.agents?.defaults?.approvals?.mode,
      'delegation.subagent_auto_approve': autoApprove ? 'approve' : undefined,
    }) ?? 'deny';
  if (mode === 'approve' && autoApprove === false) {
    source.fail('approvals.mode', 'conflicts with delegation.subagent_auto_approve; keep one of them');
  }
  if (isHermesMode)
    source.warn('approvals.mode', `Hermes's "${written}" is read as "${mode}"; the modes are deny, approve and ask`);
  return mode;
}

function harnessOf(agent: AgentSection, key: string, { acp, source }: AgentContext): string | null {
  if (agent.runtime?.type !== 'acp') return null;
  const harness = agent.runtime.acp?.agent ?? agent.id;
  if (!acp.harnesses.includes(harness)) {
    source.fail(
      `${key}.runtime.acp.agent`,
      `"${harness}" is not one of ${acp.harnesses.join(', ')}; add it to acp.agents`,
    );
  }
  if (!acp.enabled) source.warn(`${key}.runtime`, 'this agent cannot be spawned until acp.enabled is true');
  return harness;
}
