import { describe, expect, it } from 'vitest';
import { loadConfig } from '../src/loadConfig.js';
import { agentOf, folderWith, keysOf, load, local, names } from './load.js';

const declared = (defaults: object = {}) => ({
  models: { providers: { local } },
  agents: { defaults: { model: 'local/small', ...defaults } },
});

describe('with no model in the file', () => {
  it.each([
    [{}, 'offline/scripted', 'scripted'],
    [{ OPENAI_API_KEY: '' }, 'offline/scripted', 'scripted'],
    [{ OPENAI_API_KEY: 'k' }, 'openai/gpt-6-luna', 'openai-responses'],
    [
      { OPENAI_API_KEY: 'k', OPENAI_BASE_URL: local.baseUrl, OFFSHOOT_MODEL: 'a/b' },
      'openai/a/b',
      'openai-completions',
    ],
    [{ OPENAI_API_KEY: 'k', OPENAI_BASE_URL: 'https://api.openai.com/v1/' }, 'openai/gpt-6-luna', 'openai-responses'],
    [{ ANTHROPIC_API_KEY: 'k', OFFSHOOT_MODEL: 'x' }, 'anthropic/x', 'anthropic-messages'],
    [
      { OPENAI_API_KEY: 'k', ANTHROPIC_API_KEY: 'k', OFFSHOOT_MODEL: 'anthropic/x' },
      'anthropic/x',
      'anthropic-messages',
    ],
    [{ OPENROUTER_API_KEY: 'k', OFFSHOOT_MODEL: 'anthropic/x' }, 'openrouter/anthropic/x', 'openai-completions'],
    [{ OFFSHOOT_MODEL: 'ollama/qwen3:8b' }, 'ollama/qwen3:8b', 'openai-completions'],
  ])('%j picks %s', (env, name, api) => {
    const config = load({}, env);
    expect(names(agentOf(config).model)).toEqual([name]);
    expect(agentOf(config).model[0].api).toBe(api);
    expect(config.modelIsExplicit).toBe(name !== 'offline/scripted');
  });

  it('counts offline/scripted as explicit when it is asked for', () => {
    expect(load({}, { OFFSHOOT_MODEL: 'offline/scripted' }).modelIsExplicit).toBe(true);
  });

  it('refuses a model that no key can reach', () => {
    expect(() => load({}, { OFFSHOOT_MODEL: 'gpt-5' })).toThrow(/OFFSHOOT_MODEL: no provider has "gpt-5"/);
  });
});

describe("OpenClaw's model keys", () => {
  it('finds models by name, alias and bare id', () => {
    const { settings } = load(declared({ models: { 'local/large': { alias: 'Big' } } }));
    const large = {
      provider: 'local',
      id: 'large',
      api: 'openai-completions',
      contextWindow: 32_000,
      maxTokens: 900,
      cost: null,
    };
    for (const name of ['local/large', 'LOCAL/Large', 'big', 'large']) expect(settings.findModel(name)).toEqual(large);
    expect(settings.findModel('small')?.cost).toEqual({ input: 1, output: 2, cacheRead: 1, cacheWrite: 1 });
    expect(settings.findModel('anthropic/anything')?.api).toBe('anthropic-messages');
    expect(settings.findModel('offline/scripted')).toMatchObject({ api: 'scripted', cost: null });
    for (const name of ['local/none', 'nobody/small', 'none', 'openai/', '', 'constructor/x']) {
      expect(settings.findModel(name)).toBeUndefined();
    }
  });

  it('keeps fallbacks in order and warns of one that it cannot use', () => {
    const config = load(declared({ model: { primary: 'local/large', fallbacks: ['google/gemini', 'small'] } }));
    expect(names(agentOf(config).model)).toEqual(['local/large', 'local/small']);
    expect(config.warnings).toEqual([expect.stringContaining('fallbacks: no provider has "google/gemini"')]);
  });

  it("puts an agent's subagents over the default ones", () => {
    const file = declared({ thinkingDefault: 'max', subagents: { model: 'small', thinking: 'low' } });
    const list = [{ id: 'main' }, { id: 'deep', subagents: { model: 'large', thinking: 'High' } }];
    const config = load({ ...file, agents: { ...file.agents, list } });
    expect(agentOf(config)).toMatchObject({
      thinking: 'xhigh',
      subagents: { model: [{ id: 'small' }], thinking: 'low' },
    });
    expect(agentOf(config, 'deep').subagents).toMatchObject({ model: [{ id: 'large' }], thinking: 'high' });
  });

  it("reaches Ollama's own address through its OpenAI endpoint", () => {
    const config = load({ models: { providers: { ollama: { baseUrl: 'http://gpu:11434/', api: 'ollama' } } } });
    expect(config.providers.get('ollama')?.baseUrl).toBe('http://gpu:11434/v1');
  });
});

it('asks for no key of a local server', () => {
  const { warnings } = load('', { OFFSHOOT_MODEL: 'local', OPENAI_BASE_URL: 'http://127.0.0.1:8080/v1' });
  expect(warnings.join()).not.toContain('has no key');
});

describe("Hermes's model keys", () => {
  const childOf = (config: ReturnType<typeof load>) => agentOf(config).subagents.model?.[0];

  it('routes children to another provider', () => {
    const config = load('model: {default: planner}\ndelegation: {model: google/flash, provider: openrouter}');
    expect(names(agentOf(config).model)).toEqual(['openrouter/planner']);
    expect(childOf(config)).toMatchObject({ provider: 'openrouter', id: 'google/flash' });
    expect(config.warnings).toEqual(['The provider "openrouter": has no key; set OPENROUTER_API_KEY']);
  });

  it("keeps each parent's provider when only a model is set", () => {
    const list = [
      { id: 'main', model: 'openai/a' },
      { id: 'other', model: 'anthropic/b' },
    ];
    const config = load({ agents: { list }, delegation: { model: 'cheap', provider: '' } });
    expect(names(agentOf(config).subagents.model)).toEqual(['openai/cheap']);
    expect(names(agentOf(config, 'other').subagents.model)).toEqual(['anthropic/cheap']);
  });

  it("lets base_url beat provider, and sends it nobody else's key", () => {
    const delegation = { model: 'qwen', provider: 'openai', base_url: 'http://localhost:1234/v1' };
    const config = load({ delegation }, { OPENAI_API_KEY: 'for-openai' });
    expect(childOf(config)).toMatchObject({ provider: 'delegation', id: 'qwen', api: 'openai-completions' });
    expect(config.providers.get('delegation')?.baseUrl).toBe(delegation.base_url);
    expect(keysOf(config, 'delegation')).toEqual([]);
  });

  it("gives children their own key at the parent's address", () => {
    const config = load({
      ...declared(),
      delegation: { model: 'cheap', base_url: local.baseUrl, api_key: 'child-key' },
    });
    expect(keysOf(config, childOf(config)!.provider)).toEqual(['child-key']);
    expect(keysOf(config, 'local')).toEqual([local.apiKey]);
  });

  it('knows a built-in provider by its address', () => {
    const model = { default: 'anthropic/x', provider: 'auto', base_url: 'https://openrouter.ai/api/v1' };
    const config = load({ model }, { OPENROUTER_API_KEY: 'or', ANTHROPIC_API_KEY: 'an' });
    expect(names(agentOf(config).model)).toEqual(['openrouter/anthropic/x']);
  });

  it.each([
    [{ base_url: 'https://proxy.example/anthropic/' }, 'anthropic-messages'],
    [{ base_url: 'https://proxy.example/anthropic', api_mode: 'chat_completions' }, 'openai-completions'],
    [{ base_url: 'https://proxy.example', api_mode: 'codex_responses' }, 'openai-responses'],
    [{ provider: 'openrouter', api_mode: 'anthropic_messages' }, 'anthropic-messages'],
  ])('%j speaks %s', (endpoint, api) => {
    expect(childOf(load({ delegation: { model: 'm', ...endpoint } }))?.api).toBe(api);
  });

  it('pins the reviewer, or leaves it to the requester', () => {
    const review = (section: object) =>
      names(load({ ...declared(), auxiliary: { review: section } }).settings.reviewModel);
    expect(review({ provider: 'openrouter', model: 'anthropic/strong' })).toEqual(['openrouter/anthropic/strong']);
    expect(review({ provider: 'anthropic', model: 'anthropic/strong' })).toEqual(['anthropic/strong']);
    expect(review({ provider: 'local', model: 'large' })).toEqual(['local/large']);
    expect(review({ provider: 'auto', model: '' })).toBeNull();
  });

  it('warns of a key_env that is not set', () => {
    const providers = { lab: { base_url: local.baseUrl, key_env: 'LAB_KEY' } };
    expect(load({ providers }).warnings).toEqual(['providers.lab.key_env: names a variable that is not set']);
  });

  it('reads named endpoints', () => {
    const providers = { lab: { base_url: local.baseUrl, key_env: 'LAB_KEY' } };
    const config = load(
      { providers, model: { default: 'm', provider: 'lab', context_length: 8000 } },
      { LAB_KEY: 'k' },
    );
    expect(agentOf(config).model[0]).toMatchObject({ provider: 'lab', id: 'm', contextWindow: 8000 });
    expect(keysOf(config, 'lab')).toEqual(['k']);
  });
});

describe('credentials', () => {
  const profiles = (keys: Record<string, string>) =>
    JSON.stringify({
      version: 1,
      profiles: Object.fromEntries(
        Object.entries(keys).map(([id, key]) => [id, { type: 'api_key', provider: 'local', key }]),
      ),
    });
  const loadWith = (auth: object) =>
    loadConfig(
      {},
      folderWith({
        'offshoot.json': JSON.stringify({
          auth,
          models: { providers: { local: { ...local, apiKey: ['pool-one', 'pool-two'] } } },
          agents: { list: [{ id: 'main' }, { id: 'scout', agentDir: 'scout' }] },
        }),
        '.offshoot/agents/main/agent/auth-profiles.json': profiles({ shared: 'main-shared', spare: 'main-spare' }),
        'scout/auth-profiles.json': profiles({ shared: 'scout-shared' }),
      }),
    );

  it("puts an agent's profiles over the main agent's, then the provider's keys", () => {
    const config = loadWith({});
    expect(keysOf(config, 'local', 'scout')).toEqual(['scout-shared', 'main-spare', 'pool-one', 'pool-two']);
    expect(keysOf(config, 'local')).toEqual(['main-shared', 'main-spare', 'pool-one', 'pool-two']);
    expect(keysOf(config, 'openai', 'scout')).toEqual([]);
    expect(config.secrets).toEqual(expect.arrayContaining(['scout-shared', 'main-shared', 'pool-two']));
  });

  it('follows auth.order', () => {
    expect(keysOf(loadWith({ order: { local: ['spare'] } }), 'local')).toEqual(['main-spare', 'pool-one', 'pool-two']);
  });
});
