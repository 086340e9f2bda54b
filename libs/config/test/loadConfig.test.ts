import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ConfigError } from '../src/configError.js';
import { loadConfig } from '../src/loadConfig.js';
import { agentOf, folderWith, keysOf, load, local, subagents } from './load.js';

const hook = { type: 'http', url: 'https://example.com/hook', secret: 'whsec_c2VjcmV0LXNlY3JldA==' };
const sandbox = (section: object) => ({ agents: { defaults: { sandbox: { mode: 'all', ...section } } } });

describe('defaults', () => {
  it('needs no file', () => {
    const cwd = folderWith({});
    const config = loadConfig({}, cwd);
    expect(config).toMatchObject({
      host: '127.0.0.1',
      port: 7420,
      file: null,
      keys: [],
      warnings: [],
      dataDir: join(cwd, '.offshoot'),
      workspacesDir: join(cwd, 'workspaces'),
      cluster: { leaseSeconds: 15, sweepSeconds: 5, drainSeconds: 25, workerConcurrency: 8 },
    });
    expect(config.settings.subagents).toMatchObject({
      maxChildrenPerAgent: 5,
      maxBatchSize: 3,
      maxSpawnDepth: 1,
      budget: null,
    });
    expect([...config.settings.agents.keys()]).toEqual(['main']);
  });

  it('loads the example file without a warning', () => {
    const config = loadConfig({ OFFSHOOT_CONFIG: 'offshoot.example.json5' }, join(import.meta.dirname, '../../..'));
    expect(config.warnings).toEqual([]);
    expect(config.settings.agents.size).toBeGreaterThan(1);
  });
});

describe('limits', () => {
  it.each([
    [{ maxSpawnDepth: 4 }, { max_spawn_depth: 4 }],
    [{ maxIterations: 9 }, { max_iterations: 9 }],
    [{ maxBatchSize: 4 }, { max_concurrent_children: 4 }],
    [{ orchestratorEnabled: false }, { orchestrator_enabled: false }],
    [{ runTimeoutSeconds: 30 }, { child_timeout_seconds: 2 }],
    [{ runTimeoutSeconds: 0 }, { child_timeout_seconds: -1 }],
    [{ runTimeoutSeconds: 1800 }, { child_timeout_seconds: 1800 }],
    [{ worktreeIsolation: true }, { worktree_isolation: true }],
    [{ surfaceProcessNotices: true }, { surface_child_process_notifications: true }],
  ])('%j is %j', (own, delegation) => {
    for (const file of [subagents(own), { delegation }, { ...subagents(own), delegation }]) {
      expect(load(file).settings.subagents).toMatchObject(own);
    }
  });

  it('raises the child limit only for a batch size that was chosen', () => {
    const env = { DELEGATION_MAX_CONCURRENT_CHILDREN: '30' };
    expect(load({}, env).settings.subagents).toMatchObject({ maxBatchSize: 30, maxChildrenPerAgent: 30 });
    expect(load('delegation: {max_concurrent_children: 7}', env).settings.subagents.maxChildrenPerAgent).toBe(7);
    expect(load(subagents({ maxChildrenPerAgent: 1 })).settings.subagents.maxChildrenPerAgent).toBe(1);
  });

  it('fills in partial sections and keeps timers in range', () => {
    const config = load(subagents({ maxConcurrent: 64, announceTimeoutMs: 1e12, announceRetry: { baseDelayMs: 300 } }));
    expect(config.settings.subagents.announceRetry).toEqual({ attempts: 12, baseDelayMs: 300, maxDelayMs: 300_000 });
    expect(config.settings.subagents.announceTimeoutMs).toBe(2 ** 31 - 1);
    expect(config.cluster.workerConcurrency).toBe(64);
  });
});

describe('sections', () => {
  it('gives each agent the defaults under its own settings', () => {
    const defaults = {
      workspace: 'work',
      sandbox: { mode: 'non-main', network: true },
      subagents: { delegationMode: 'prefer' },
    };
    const list = [
      { id: 'a' },
      { id: 'b', default: true, workspace: '~/b', sandbox: { mode: 'all' }, approvals: { mode: 'ask' } },
    ];
    const config = load(
      { agents: { defaults, list }, delegation: { subagent_auto_approve: true } },
      { HOME: '/home/op' },
    );
    expect(config.settings.defaultAgentId).toBe('b');
    expect(agentOf(config, 'a')).toMatchObject({
      workspace: join(dirname(config.file!), 'work'),
      approvalMode: 'approve',
    });
    expect(agentOf(config, 'b')).toMatchObject({
      workspace: '/home/op/b',
      approvalMode: 'ask',
      sandbox: { mode: 'all', backend: 'bubblewrap', network: true },
      subagents: { delegationMode: 'prefer' },
    });
  });

  it('turns unsandboxed exec off once there is a second tenant', () => {
    const auth = { keys: [{ key: 'acme-key', name: 'acme', tenant: 'acme' }] };
    const config = load({ auth }, { OFFSHOOT_API_KEY: 'admin-key' });
    expect(config.keys).toEqual([
      { key: 'admin-key', name: 'default', tenant: 'default', role: 'admin', agents: null },
      { key: 'acme-key', name: 'acme', tenant: 'acme', role: 'client', agents: null },
    ]);
    expect(config.settings.tools.unsandboxedExec).toBe(false);
    expect(load({ auth, tools: { exec: { unsandboxed: true } } }).settings.tools.unsandboxedExec).toBe(true);
  });

  it("puts a channel's thread bindings over the session's", () => {
    const channels = { hook: { ...hook, threadBindings: { spawnSessions: false } } };
    const config = load({ channels, session: { threadBindings: { idleHours: 2 } } });
    expect(config.channels.get('hook')).toEqual(hook);
    expect(config.settings.channels.get('hook')?.threadBindings).toEqual({
      enabled: true,
      spawnSessions: false,
      idleHours: 2,
      maxAgeHours: 0,
    });
  });

  it('reads MCP servers in both dialects, and their secrets', () => {
    const config = load({
      mcp: { servers: { docs: { url: 'https://example.com/mcp', headers: { Authorization: 'Bearer docs-token' } } } },
      mcp_servers: {
        git: { command: 'git-mcp', args: [8080], env: { GIT_TOKEN: 'git-token', MODE: 'production' }, timeout: 9 },
        old: { enabled: false, command: '${UNSET}' },
      },
    });
    expect([...config.mcpServers.keys()]).toEqual(['docs', 'git']);
    expect(config.mcpServers.get('git')).toMatchObject({ transport: 'stdio', args: ['8080'], timeoutSeconds: 9 });
    expect(config.secrets).toEqual(['docs-token', 'git-token']);
  });

  it('finds the secrets in arguments and in variables that are passed on, and no ordinary values', () => {
    const args = [
      'postgres://app:url-password@db/x',
      '--api-key',
      'after-a-flag',
      '--token=in-one-word',
      '--key-file',
      '/etc/tls/file',
      'plain-argument',
    ];
    const env = { GITHUB_TOKEN: 'passed-token', GIT_AUTHOR_NAME: 'The Author', KEYCLOAK_URL: 'https://sso.example' };
    const config = load(
      { mcp_servers: { db: { command: 'db', args } }, tools: { exec: { passEnv: Object.keys(env) } } },
      env,
    );
    expect(config.secrets.toSorted()).toEqual(['after-a-flag', 'in-one-word', 'passed-token', 'url-password']);
  });

  it('puts acp.agents over the presets', () => {
    const agents = { gemini: { env: { A: 'b' } }, qwen: { command: 'qwen', args: ['--acp'] } };
    const list = [{ id: 'main', runtime: { type: 'acp', acp: { agent: 'qwen' } } }];
    const config = load({ acp: { enabled: true, agents, allowedAgents: ['gemini', 'qwen'] }, agents: { list } });
    expect(config.harnesses.get('gemini')).toEqual({ command: 'gemini', args: ['--acp'], env: { A: 'b' } });
    expect(config.settings.acp).toEqual({ enabled: true, harnesses: ['gemini', 'qwen'] });
    expect(agentOf(config).harness).toBe('qwen');
  });
});

describe('variables', () => {
  it.each(['', ' '])('takes a variable that is %j from the env block', (OPENAI_API_KEY) => {
    const config = load({ env: { OPENAI_API_KEY: 'from-file' } }, { OPENAI_API_KEY });
    expect(keysOf(config, 'openai')).toEqual(['from-file']);
  });

  it("fills in the delivery hook's timeout", () => {
    const deliveryHook = { url: hook.url, secret: hook.secret, timeoutMs: '${WAIT}' };
    expect(load({ deliveryHook }, { WAIT: '900' }).deliveryHook?.timeoutMs).toBe(900);
  });

  it('fills in text, numbers, references and the env block, once', () => {
    const apiKey = ['${A}', '$${A}', { source: 'env', provider: 'default', id: 'B' }];
    const file = { env: { vars: { A: 'loses', B: 'b' } }, models: { providers: { local: { ...local, apiKey } } } };
    const config = load({ ...file, ...subagents({ maxConcurrent: '${LANE}' }) }, { A: '${LANE}', LANE: '3' });
    expect(keysOf(config, 'local')).toEqual(['${LANE}', '${A}', 'b']);
    expect(config.settings.subagents.maxConcurrent).toBe(3);
  });
});

describe('an upstream file', () => {
  it('loads with one warning that names what is unused', () => {
    const config = load({
      gateway: { auth: { token: '${UNSET}' } },
      channels: { discord: { token: '${UNSET}', guilds: { 1: { tools: { deny: ['exec'] } } } } },
      models: { mode: 'merge', providers: { google: { api: 'google-generative-ai', apiKey: '${UNSET}' } } },
      agents: { list: [{ id: 'main', identity: { name: '${UNSET}' } }] },
      auth: { profiles: {} },
    });
    expect(config.warnings).toEqual([
      `${config.file} has keys that Offshoot does not use: gateway, channels.discord, models.mode, models.providers.google, agents.list[0].identity, auth.profiles`,
    ]);
  });

  it.each([{ enabled: false }, { disabled: true }])('starts with an untrusted MCP server that has %j', (off) => {
    expect(load({ mcp_servers: { db: { command: 'db', trust: 'untrusted', ...off } } }).mcpServers.size).toBe(0);
  });

  it("honours Hermes's ssh terminal", () => {
    const config = load('terminal: {backend: ssh, ssh_host: box, ssh_user: me, ssh_port: 2222}');
    expect(config.settings.tools.backend).toBe('ssh');
    expect(config.tools.ssh).toMatchObject({ target: 'me@box', port: 2222 });
  });

  it.each([
    [{ Tools: { deny: ['exec'] } }, 'Tools.deny: this restriction is NOT enforced'],
    [sandbox({ docker: { image: 'debian' } }), 'sandbox.docker: its image and mounts are NOT applied'],
    [{ approvals: { mode: 'off' } }, `approvals.mode: Hermes's "off" is read as "deny"`],
    [{ approvals: { mode: false } }, `approvals.mode: Hermes's "off" is read as "deny"`],
  ])('gives %j a warning of its own', (file, warning) => {
    expect(load(file).warnings).toContainEqual(expect.stringContaining(warning));
  });
});

describe('what stops the start', () => {
  it.each<[object, string]>([
    [subagents({ maxSpawnDepth: 6 }), 'agents.defaults.subagents.maxSpawnDepth: Too big'],
    [subagents({ maxChildrenPerAgent: 21 }), 'agents.defaults.subagents.maxChildrenPerAgent: Too big'],
    [
      subagents({ maxConcurent: 2 }),
      'agents.defaults.subagents.maxConcurent: unknown key; did you mean "maxConcurrent"?',
    ],
    [subagents({ stall: { idle: 2 } }), 'agents.defaults.subagents.stall.idle: unknown key'],
    [subagents({ budget: { costUsd: 1 } }), 'agents.defaults.subagents.budget.costUsd: needs prices'],
    [subagents({ model: '${NOPE}' }), 'agents.defaults.subagents.model: the environment variable NOPE is not set'],
    [{ delegation: { max_iteration: 2 } }, 'delegation.max_iteration: unknown key'],
    [{ delegation: { provider: 'nobody' } }, 'delegation.provider: "nobody" is not one of'],
    [{ cluster: { leaseSeconds: 0 } }, 'cluster.leaseSeconds: Too small'],
    [
      { ...subagents({ maxSpawnDepth: 2 }), delegation: { max_spawn_depth: 3 } },
      'agents.defaults.subagents.maxSpawnDepth: conflicts with delegation.max_spawn_depth',
    ],
    [
      { agents: { defaults: { model: 'openai/a' } }, model: 'b' },
      'agents.defaults.model: conflicts with model.default',
    ],
    [
      { ...subagents({ model: 'openai/a' }), delegation: { provider: 'nous', model: 'b' } },
      'agents.defaults.subagents.model: conflicts with delegation.model',
    ],
    [{ approvals: { mode: 'ask' }, delegation: { subagent_auto_approve: true } }, 'approvals.mode: conflicts with'],
    [{ agents: { defaults: { model: 'nobody/a' } } }, 'agents.defaults.model: no provider has "nobody/a"'],
    [
      { models: { providers: { local } }, agents: { defaults: { model: 'local/tiny' } } },
      'agents.defaults.model: no provider has "local/tiny"; "local" lists small, large',
    ],
    [{ agents: { entries: { 'a:b': {} } } }, 'agents.entries.a:b: must be'],
    [{ agents: { entries: { a: {} }, list: [{ id: 'a' }] } }, 'agents.list[0].id: "a" is the id of another agent'],
    [
      { models: { providers: { p: { ...local, apiKey: { source: 'file', id: '/key' } } } } },
      'models.providers.p.apiKey: a secret can come only from the environment',
    ],
    [{ agents: { list: [{ id: 'a:b' }] } }, 'agents.list[0].id: must be'],
    [{ agents: { list: [{ id: 'a' }, { id: 'A' }] } }, 'agents.list[1].id: "A" is the id of another agent'],
    [{ auth: { keys: [{ key: 'k', name: 'n', tenant: '..' }] } }, 'auth.keys[0].tenant: must be'],
    [
      {
        auth: {
          keys: [
            { key: 'k', name: 'a' },
            { key: 'k', name: 'b' },
          ],
        },
      },
      'auth.keys[1].key: is the same as',
    ],
    [{ channels: { hook: { ...hook, secret: 'plain' } } }, 'channels.hook.secret: must be "whsec_"'],
    [{ channels: { hook: { ...hook, type: undefined } } }, 'channels.hook.type: is required'],
    [
      { models: { providers: { p: { ...local, apiKey: '${NOPE}' } } } },
      'models.providers.p.apiKey: the environment variable NOPE',
    ],
    [{ models: { providers: { p: { ...local, api: 'openai' } } } }, 'models.providers.p.api: Invalid option'],
    [{ mcp: { servers: { a__b: { command: 'x' } } } }, 'mcp.servers.a__b: must be'],
    [{ tools: { deny: ['group:filesystem'] } }, 'tools.deny[0]: is not a tool group'],
    [{ tools: { deny: 'exec, write' } }, 'tools.deny[0]: must be one name'],
    [{ agents: { $include: './agents.json5' } }, 'agents.$include: is not supported'],
    [sandbox({ backend: 'openshell' }), 'agents.defaults.sandbox.backend: "openshell" cannot be honoured'],
    [sandbox({ workspaceAccess: 'ro' }), 'agents.defaults.sandbox.workspaceAccess: cannot be honoured'],
    [{ tools: { toolsBySender: { '*': { deny: ['exec'] } } } }, 'tools.toolsBySender: cannot be honoured'],
    [{ tools: { exec: { security: 'allowlist' } } }, 'tools.exec.security: cannot be honoured'],
    [{ tools: { exec: { host: 'sandbox' } } }, 'tools.exec.host: "sandbox" needs'],
    [{ terminal: { backend: 'vercel_sandbox' } }, 'terminal.backend: "vercel_sandbox" cannot be honoured'],
  ])('%j', (file, problem) => {
    expect(() => load(file)).toThrow(`offshoot.json: ${problem}`);
  });

  it.each([
    [{ PORT: 'http' }, /^PORT: /],
    [{ OFFSHOOT_LOG_LEVEL: 'loud' }, /^OFFSHOOT_LOG_LEVEL: /],
    [{ OFFSHOOT_DATA_DIR: 'workspaces' }, /must not lie one inside the other/],
    [{ OFFSHOOT_CONFIG: 'missing.json5' }, /missing\.json5: no such file or folder$/],
    [{ OFFSHOOT_CONFIG: '.' }, /: is a folder, not a file$/],
  ])('%j', (env, problem) => {
    expect(() => load({}, env)).toThrow(problem);
  });
});

describe('files as people save them', () => {
  const loadFile = (name: string, content: string | Uint8Array) => loadConfig({}, folderWith({ [name]: content }));

  it.each([
    ['offshoot.json5', '\uFEFF// note\r\n{delegation: {worktree_isolation: true,},}\r\n'],
    ['offshoot.json', '{"delegation": {"worktree_isolation": "True"} /* note */}'],
    ['offshoot.yaml', '\uFEFF---\r\ntools:\r\ndelegation:\r\n  worktree_isolation: yes # note\r\n'],
    ['offshoot.yaml', 'delegation:\r  worktree_isolation: true\r'],
    ['offshoot.yml', 'base: &base {worktree_isolation: on}\ndelegation: {<<: *base}'],
  ])('%s: %j', (name, content) => {
    expect(loadFile(name, content).settings.subagents.worktreeIsolation).toBe(true);
  });

  it.each([
    ['offshoot.yaml', 'delegation: {max_iterations: 1}\ndelegation: {max_iterations: 2}'],
    ['offshoot.json5', '{delegation: {max_iterations: 1},\n"delegation": {max_iterations: 2}}'],
  ])('%s takes the last of a repeated key, and says so', (name, content) => {
    const config = loadFile(name, content);
    expect(config.settings.subagents.maxIterations).toBe(2);
    expect(config.warnings).toEqual([expect.stringContaining(`${name}:2: repeats a key`)]);
  });

  it('reads false as off, wherever off is a choice', () => {
    const file = (off: unknown) => ({
      tools: { exec: { ask: off } },
      agents: { defaults: { sandbox: { mode: off } } },
    });
    expect(load(file(false)).settings.agents).toEqual(load(file('off')).settings.agents);
  });

  it('says that a YAML tag is not applied', () => {
    const { warnings } = loadFile('offshoot.yaml', 'approvals:\n  deny: !include deny.yaml');
    expect(warnings).toEqual([expect.stringContaining('offshoot.yaml:2: has a tag that is NOT applied')]);
  });

  it('keeps every digit of a long id in YAML', () => {
    const id = '1234567890123456789';
    const config = load(`mcp_servers: {chat: {command: chat, args: [${id}], env: {GUILD: ${id}}}}`);
    expect(config.mcpServers.get('chat')).toMatchObject({ args: [id], env: { GUILD: id } });
  });

  it('says that a file is empty, as a failed export leaves it', () => {
    expect(load('').warnings).toEqual([expect.stringContaining('offshoot.yaml: is empty')]);
  });

  it.each(['*hunter2', '|hunter2', '>hunter2', '!hunter2!', '"\\Uhunter22"'])(
    'gives the line of the unquoted %s, and not its text',
    (password) => {
      const loading = () => load(`model:\n  api_key: ${password}`);
      expect(loading).toThrow('at line 2');
      expect(loading).not.toThrow('hunter2');
    },
  );

  it('names the place of a syntax error without quoting the file', () => {
    expect(() => load('model:\n  api_key: sk-secret: x')).toThrow(/offshoot\.yaml: [^\n]* at line 2, column \d+$/);
    expect(() => loadFile('offshoot.json5', '{\na: }')).toThrow(/offshoot\.json5: .* at 2:4/);
  });

  it.each([
    ['offshoot.json', Buffer.from('\uFEFF{}', 'utf16le')],
    ['offshoot.json', '[]'],
    ['offshoot.json', `${'{a:'.repeat(20_000)}1${'}'.repeat(20_000)}`],
    ['offshoot.yaml', 'a: &loop [*loop]'],
  ])('refuses an unreadable %s (%#)', (name, content) => {
    expect(() => loadFile(name, content)).toThrow(ConfigError);
  });
});
