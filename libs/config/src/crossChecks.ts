import { modelName, type ModelRef } from '#domain/model';
import type { AgentSettings } from '#domain/settings';
import { findAgent, MAIN_AGENT_ID } from '#domain/spawning/agents';
import { staleAllowListEntries } from './allowLists.js';
import { toolsOnChatCompletions } from './catalog/openaiModels.js';
import { checkChatChannels } from './channels.js';
import type { Config } from './config.js';
import { contains } from './folders.js';
import type { Provider } from './providers.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';

type Resolved = Omit<Config, 'secrets' | 'warnings'>;

/** Faults that show only when the sections are put together. */
export function crossCheck(
  config: Resolved,
  file: FileConfig,
  providers: ReadonlyMap<string, Provider>,
  source: Source,
): void {
  const { settings } = config;
  checkChatChannels(config, source);
  for (const { key, agentId } of staleAllowListEntries(config)) {
    source.warn(key, `"${agentId}" is not a configured agent; \`offshoot doctor --fix\` removes it`);
  }
  for (const [index, { agents = [] }] of (file.auth?.keys ?? []).entries()) {
    if (settings.formerMain && agents.includes(MAIN_AGENT_ID) && !agents.includes(settings.defaultAgentId)) {
      source.fail(
        `auth.keys[${index}].agents`,
        `"main" is not declared, so its stored sessions have the rights of "${settings.defaultAgentId}". Declare "main", or add "${settings.defaultAgentId}" to this key, or take "main" out of it`,
      );
    }
    const unknown = agents.find((id) => !findAgent(settings, id));
    if (unknown) source.warn(`auth.keys[${index}].agents`, `"${unknown}" is not a configured agent`);
  }
  for (const agent of settings.agents.values()) {
    if (agent.workspace !== null && contains(agent.workspace, config.dataDir)) {
      source.warn(
        `The workspace of "${agent.id}"`,
        'holds the data folder, so the agent can read the database and its keys',
      );
    }
    for (const { provider, id, api } of modelsOf(agent)) {
      if (api === 'openai-completions' && toolsOnChatCompletions(id) === 'without_reasoning') {
        source.warn(
          `The model ${provider}/${id}`,
          'cannot think while it has tools on Chat Completions, so its thinking is off; set api to "openai-responses"',
        );
      }
      const { keyVariable: variable, baseUrl = '' } = providers.get(provider) ?? {};
      // A server without TLS is a local one, and those seldom take a key.
      if (variable && baseUrl.startsWith('https:') && config.credentialsFor(agent.id, provider).length === 0) {
        source.warn(`The provider "${provider}"`, `has no key; set ${variable}`);
      }
    }
    const unpriced = (agent.subagents.model ?? agent.model).find(({ cost }) => cost === null);
    if (unpriced && agent.harness === null && settings.subagents.budget?.costUsd !== undefined) {
      source.fail('agents.defaults.subagents.budget.costUsd', `needs prices, and ${modelName(unpriced)} has no cost`);
    }
  }
}

const modelsOf = (agent: AgentSettings): ModelRef[] => [...agent.model, ...(agent.subagents.model ?? [])];
