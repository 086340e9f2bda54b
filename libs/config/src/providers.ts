import type { ModelApi } from '#domain/model';
import type { Credential, ProviderConfig } from './config.js';
import type { Environment } from './environment.js';
import type { FileConfig } from './schema/file.js';
import type { EndpointSection } from './schema/hermes.js';
import type { ModelEntry, ProviderSection } from './schema/models.js';
import type { Source } from './source.js';

export interface Provider extends ProviderConfig {
  api: ModelApi;
  /** Whether the file chose `api`. */
  declaresApi: boolean;
  keys: readonly Credential[];
  /** The variable that holds a built-in provider's key. */
  keyVariable: string | null;
  /** Whether it takes ids that `models` does not list. */
  takesAnyModel: boolean;
  models: readonly ModelEntry[];
  contextWindow?: number;
  maxTokens?: number;
}

const BUILT_IN: Record<string, Pick<Provider, 'baseUrl' | 'api' | 'keyVariable'>> = {
  openai: { baseUrl: 'https://api.openai.com/v1', api: 'openai-responses', keyVariable: 'OPENAI_API_KEY' },
  anthropic: { baseUrl: 'https://api.anthropic.com', api: 'anthropic-messages', keyVariable: 'ANTHROPIC_API_KEY' },
  openrouter: { baseUrl: 'https://openrouter.ai/api/v1', api: 'openai-completions', keyVariable: 'OPENROUTER_API_KEY' },
  nous: {
    baseUrl: 'https://inference-api.nousresearch.com/v1',
    api: 'openai-completions',
    keyVariable: 'NOUS_API_KEY',
  },
  ollama: { baseUrl: 'http://127.0.0.1:11434/v1', api: 'openai-completions', keyVariable: null },
};

const API_MODES = {
  chat_completions: 'openai-completions',
  codex_responses: 'openai-responses',
  anthropic_messages: 'anthropic-messages',
} as const;

export const apiOfMode = (mode: EndpointSection['api_mode']): ModelApi | undefined => mode && API_MODES[mode];
export const wireApi = (api: ProviderSection['api']): ModelApi | undefined =>
  api === 'ollama' ? 'openai-completions' : api;

/** A provider of which only the address is known. */
export function providerAt(url: string): Provider {
  const baseUrl = url.replace(/\/$/, '');
  const speaksAnthropic = /\/anthropic(\/v1)?$/i.test(baseUrl) || new URL(url).hostname === 'api.anthropic.com';
  return {
    baseUrl,
    api: speaksAnthropic ? 'anthropic-messages' : 'openai-completions',
    declaresApi: false,
    headers: {},
    timeoutSeconds: 600,
    keys: [],
    keyVariable: null,
    takesAnyModel: true,
    models: [],
  };
}

/** The built-in providers, with `models.providers` and Hermes's `providers` over them. Names are in lower case. */
export function resolveProviders(file: FileConfig, env: Environment, source: Source): Map<string, Provider> {
  const providers = new Map<string, Provider>();
  for (const [name, preset] of Object.entries(BUILT_IN)) {
    // Servers that stand in for OpenAI all speak Chat Completions; few speak Responses.
    const base = providerAt((name === 'openai' && env.OPENAI_BASE_URL) || preset.baseUrl);
    const api = base.baseUrl === preset.baseUrl ? preset.api : base.api;
    providers.set(name, { ...base, api, keyVariable: preset.keyVariable, keys: keyIn(preset.keyVariable, source) });
  }

  const declaredAt = new Map<string, string>();
  const declare = (written: string, key: string, make: (builtIn: Provider | undefined) => Provider): void => {
    const name = written.toLowerCase();
    if (name === 'offline' || name === 'auto') source.fail(key, 'this name is reserved');
    const earlierKey = declaredAt.get(name);
    if (earlierKey) source.fail(key, `conflicts with ${earlierKey}; keep one of them`);
    declaredAt.set(name, key);
    providers.set(name, make(providers.get(name)));
  };
  for (const [name, section] of Object.entries(file.models?.providers ?? {})) {
    const key = `models.providers.${name}`;
    declare(name, key, (builtIn) => fromOpenClaw(section, builtIn, key, source));
  }
  for (const [name, section] of Object.entries(file.providers ?? {})) {
    const key = `providers.${name}`;
    if (section.base_url === undefined && !providers.has(name.toLowerCase())) {
      source.warn(key, 'has no base_url, so it cannot be used');
      continue;
    }
    declare(name, key, (builtIn) => {
      const base = fromOpenClaw({ baseUrl: section.base_url, headers: section.extra_headers }, builtIn, key, source);
      const keys = section.api_key
        ? [{ label: `${key}.api_key`, key: section.api_key }]
        : keyIn(section.key_env, source);
      // The name is left out, since it may be the key itself.
      if (section.key_env && keys.length === 0) source.warn(`${key}.key_env`, 'names a variable that is not set');
      return {
        ...base,
        api: apiOfMode(section.api_mode) ?? base.api,
        declaresApi: section.api_mode !== undefined,
        keys: keys.length > 0 ? keys : base.keys,
      };
    });
  }
  return providers;
}

function fromOpenClaw(section: ProviderSection, builtIn: Provider | undefined, key: string, source: Source): Provider {
  const url = section.baseUrl ?? builtIn?.baseUrl ?? source.fail(`${key}.baseUrl`, 'is required');
  const addressed = providerAt(url);
  const base = builtIn?.baseUrl === addressed.baseUrl || builtIn?.api === 'anthropic-messages' ? builtIn : addressed;
  const { models = [], maxConcurrent, requestsPerMinute, tokensPerMinute } = section;
  const limits = { maxConcurrent, requestsPerMinute, tokensPerMinute };
  const keys = section.apiKey?.map((value, index) => ({ label: `${key}.apiKey[${index}]`, key: value }));
  // OpenClaw's `ollama` is Ollama's own protocol, at the root. The same server speaks Chat Completions under /v1.
  const suffix = section.api === 'ollama' && !addressed.baseUrl.endsWith('/v1') ? '/v1' : '';
  return {
    baseUrl: addressed.baseUrl + suffix,
    api: wireApi(section.api) ?? base.api,
    declaresApi: section.api !== undefined,
    headers: section.headers ?? {},
    timeoutSeconds: section.timeoutSeconds ?? base.timeoutSeconds,
    ...(Object.values(limits).some(Boolean) && { limits }),
    keys: keys ?? builtIn?.keys ?? [],
    keyVariable: builtIn?.keyVariable ?? null,
    takesAnyModel: builtIn !== undefined || models.length === 0,
    models,
    contextWindow: section.contextWindow,
    maxTokens: section.maxTokens,
  };
}

function keyIn(variable: string | null | undefined, source: Source): Credential[] {
  const key = variable ? source.variable(variable) : undefined;
  return variable && key ? [{ label: variable, key }] : [];
}
