import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findAgent } from '#domain/spawning/agents';
import type { CatalogTool } from '#domain/tools/toolNames';
import { resolveTools, type ToolSubject } from '#domain/tools/tools';
import type { Config } from '../src/config.js';
import { agentOf, load, local, names } from './load.js';

const BUILT_IN = ['read', 'write', 'edit', 'exec', 'process', 'web_fetch', 'web_search', 'browser', 'execute_code'];
const SESSIONS = ['delegate_task', 'sessions_history', 'message'];
const MCP = ['git__log', 'git__push', 'wiki__find'];
const catalog = [...BUILT_IN, ...SESSIONS, ...MCP].map((name): CatalogTool => ({
  name,
  source: MCP.includes(name) ? 'mcp' : 'builtin',
}));

function withheld({ settings }: Config, subject: Partial<ToolSubject> = {}): string[] {
  const { defaultAgentId: agentId } = settings;
  // As if search were configured and the browser allowed, so that there is something to withhold.
  const tools = {
    ...settings.tools,
    newerTools: ['web_search', 'browser'],
    alsoAllow: [...settings.tools.alsoAllow, 'browser'],
  };
  const offered = resolveTools(
    { ...settings, tools },
    {
      agentId,
      model: null,
      channel: null,
      sandboxed: false,
      role: 'main',
      catalog,
      inherited: null,
      ...subject,
    },
  );
  return catalog.map(({ name }) => name).filter((name) => !offered.includes(name));
}

const servers = (git: object = {}) => ({ git: { command: 'git-mcp', ...git }, wiki: { command: 'wiki-mcp' } });
const channels = { slack: { type: 'http', url: 'https://example.com/hook', secret: 'whsec_c2VjcmV0LXNlY3JldA==' } };
const entry = (section: object) => ({ agents: { entries: { solo: section } } });
const sandboxed = (sandbox: object, tools: object = {}) => entry({ sandbox: { mode: 'all', ...sandbox }, tools });

describe('agents.entries', () => {
  const agents = {
    ownership: 'explicit',
    defaults: { workspace: '/srv/shared', systemAgent: { agentId: 'desk' } },
    entries: {
      builder: { sandbox: { mode: 'all' }, tools: { exec: { mode: 'deny' } } },
      desk: { workspace: '/srv/desk', sandbox: { mode: 'non-main' }, tools: { deny: ['write'] } },
    },
  };

  it('gives each agent its own restrictions', () => {
    const config = load({ agents });
    expect([...config.settings.agents.keys()]).toEqual(['builder', 'desk']);
    expect(config.settings.defaultAgentId).toBe('desk');
    expect(agentOf(config, 'builder').sandbox.mode).toBe('all');
    expect(withheld(config, { agentId: 'builder' })).toEqual(['exec', 'process']);
    expect(withheld(config, { agentId: 'desk' })).toEqual(['write']);
  });

  it("leaves `main` its folder, under the default agent's restrictions", () => {
    const config = load({ agents });
    expect(findAgent(config.settings, 'main')).toMatchObject({
      workspace: '/srv/shared',
      sandbox: { mode: 'non-main' },
    });
    expect(withheld(config, { agentId: 'main' })).toEqual(['write']);
    expect(load({}).settings.formerMain).toBeNull();
  });

  it("does not hand the default agent's rights to a key that is limited to `main`", () => {
    const withKey = (ids: string[]) => load({ agents, auth: { keys: [{ key: 'k', name: 'n', agents: ids }] } });
    expect(() => withKey(['main'])).toThrow('auth.keys[0].agents: "main" is not declared');
    expect(withKey(['main', 'desk']).keys).toHaveLength(1);
  });
});

describe('a restriction that is honoured', () => {
  it.each<[object, string[]]>([
    [{ tools: { exec: { mode: 'deny' } } }, ['exec', 'process']],
    [{ tools: { exec: { security: 'deny' } } }, ['exec', 'process']],
    [{ tools: { web: { fetch: { enabled: false } } } }, ['web_fetch']],
    [{ tools: { sessions: { visibility: 'self' } } }, ['sessions_history']],
    [entry({ tools: { message: { actions: { allow: ['react'] } } } }), ['message']],
    [
      { agent: { disabled_toolsets: ['terminal', 'browser', 'mcp-wiki'] } },
      ['exec', 'process', 'browser', 'wiki__find'],
    ],
    [{ mcp_servers: servers({ tools: { exclude: ['push'] } }) }, ['git__push']],
    [{ mcp_servers: servers({ tools: { include: [] } }) }, ['git__log', 'git__push']],
    [{ mcp: { servers: servers({ toolFilter: { include: ['l*'] } }) } }, ['git__push']],
    [{ platform_toolsets: { cli: ['hermes-cli'], telegram: ['web'] } }, []],
    [
      { platform_toolsets: { cli: ['file', 'search', 'browser', 'code_execution'] } },
      ['exec', 'process', 'web_fetch', ...SESSIONS],
    ],
    [{ platform_toolsets: { cli: ['web'], api_server: ['all', 'git'] }, mcp_servers: servers() }, ['wiki__find']],
    [{ toolsets: ['hermes-cli', 'no_mcp'], mcp_servers: servers() }, MCP],
  ])('%j withholds %j', (file, tools) => {
    expect(withheld(load(file))).toEqual(tools);
  });

  it("applies a platform's toolsets to the channel of that name", () => {
    const config = load({ channels, platform_toolsets: { slack: ['debugging', 'browser', 'code_execution'] } });
    expect([withheld(config), withheld(config, { channel: 'slack' })]).toEqual([[], SESSIONS]);
  });

  it.each([{ mode: 'ask' }, { mode: 'auto' }, { ask: 'always' }, { security: 'allowlist', ask: 'on-miss' }])(
    'tools.exec %j asks about every command',
    (exec) => {
      const config = load({ tools: { exec } });
      expect([agentOf(config).approvalMode, config.tools.approvals.require]).toEqual(['ask', ['*']]);
      expect(() => load({ tools: { exec }, approvals: { mode: 'approve' } })).toThrow(
        'tools.exec: asks about commands',
      );
    },
  );

  it('keeps a sandbox from its workspace', () => {
    const hidden = load(entry({ workspace: '/srv/private', sandbox: { mode: 'all', workspaceAccess: 'none' } }));
    expect(agentOf(hidden, 'solo').workspace).toBe(join(hidden.workspacesDir, '.sandboxes/solo'));
    const readOnly = load(sandboxed({ workspaceAccess: 'ro' }, { deny: ['exec', 'process'] }));
    expect(withheld(readOnly, { sandboxed: true })).toEqual(['write', 'edit', 'exec', 'process']);
  });

  it("resolves the aliases in modelPolicy, and lets an agent's replace the default", () => {
    const defaults = { models: { 'local/small': { alias: 'quick' } }, modelPolicy: { allow: ['quick', 'openai/*'] } };
    const config = load({
      models: { providers: { local } },
      agents: { defaults, entries: { main: {}, free: { modelPolicy: { allow: [] } } } },
    });
    expect([agentOf(config).allowedModels, agentOf(config, 'free').allowedModels]).toEqual([
      ['local/small', 'openai/*'],
      [],
    ]);
  });

  it('limits the turns of a top-level session', () => {
    const limited = load({ agent: { max_turns: 7 }, agents: { defaults: { timeoutSeconds: 90 } } });
    expect(limited.settings.turns).toEqual({ maxIterations: 7, timeoutSeconds: 90 });
    expect(load('agent: {max_turns: unlimited}').settings.turns).toEqual({ maxIterations: 50, timeoutSeconds: 0 });
  });

  it('does not start a server that is disabled', () => {
    expect([...load({ mcp: { servers: servers({ disabled: true }) } }).mcpServers.keys()]).toEqual(['wiki']);
  });
});

describe('a restriction that cannot be honoured', () => {
  it.each<[object, string]>([
    [{ tools: { exec: { mode: 'Allowlist' } } }, 'tools.exec.mode'],
    [entry({ tools: { exec: { mode: 'ask' } } }), 'agents.entries.solo.tools.exec.mode'],
    [{ tools: { exec: { strictInlineEval: true } } }, 'tools.exec.strictInlineEval'],
    [{ tools: { exec: { host: 'node' } } }, 'tools.exec.host'],
    [{ tools: { fs: { workspaceOnly: true, roots: ['/srv'] } } }, 'tools.fs.workspaceOnly'],
    [{ tools: { allow: ['attach_file'], fs: { workspaceOnly: true, roots: ['/srv'] } } }, 'tools.fs.workspaceOnly'],
    [
      { tools: { web: { fetch: { ssrfPolicy: { blockedHostnames: ['a.test'] } } } } },
      'tools.web.fetch.ssrfPolicy.blockedHostnames',
    ],
    [
      { tools: { sessions: { visibility: 'agent' } }, ...entry({ subagents: { allowAgents: ['*'] } }) },
      'tools.sessions.visibility',
    ],
    [sandboxed({ workspaceAccess: 'none', scope: 'session' }), 'agents.entries.solo.sandbox.workspaceAccess'],
    [sandboxed({ workspaceAccess: 'none', mode: 'non-main' }), 'agents.entries.solo.sandbox.workspaceAccess'],
    [sandboxed({ backend: 'bubblewrap', docker: { memory: '1g' } }), 'agents.entries.solo.sandbox.docker.memory'],
    [
      { tools: { alsoAllow: ['browser'] }, browser: { ssrfPolicy: { blockedHostnames: ['a.test'] } } },
      'browser.ssrfPolicy.blockedHostnames',
    ],
    [{ tools: { loopDetection: { enabled: true } } }, 'tools.loopDetection.enabled'],
    [{ channels, session: { sendPolicy: { rules: [{ action: 'deny' }] } } }, 'session.sendPolicy'],
    [{ channels, commands: { allowFrom: { slack: ['U1'] } } }, 'commands.allowFrom'],
    [{ channels, commands: { text: false } }, 'commands.text'],
    [{ channels, acp: { enabled: true, dispatch: { enabled: false } } }, 'acp.dispatch.enabled'],
    [{ proxy: { proxyUrl: 'http://proxy.test' } }, 'proxy'],
    [{ logging: { redactPatterns: ['card-\\d+'] } }, 'logging.redactPatterns'],
    [{ hooks: { pre_tool_call: [{ command: 'guard.sh' }] } }, 'hooks.pre_tool_call'],
    [{ security: { website_blocklist: { enabled: true } } }, 'security.website_blocklist'],
    [{ security: { tirith_fail_open: false } }, 'security.tirith_fail_open'],
    [
      { security: { protected_instruction_extra_patterns: ['*.rules'] } },
      'security.protected_instruction_extra_patterns',
    ],
    [{ mcp_servers: servers({ trust: 'untrusted' }) }, 'mcp_servers.git'],
    [{ code_execution: { timeout: 20 } }, 'code_execution.timeout'],
    [{ code_execution: { max_tool_calls: '5' } }, 'code_execution.max_tool_calls'],
    [{ tool_loop_guardrails: { hard_stop_enabled: 'yes' } }, 'tool_loop_guardrails.hard_stop_enabled'],
    [{ provider_routing: { data_collection: 'deny' } }, 'provider_routing'],
    [{ channels, privacy: { redact_pii: true } }, 'privacy.redact_pii'],
  ])('%j stops the start', (file, key) => {
    expect(() => load(file)).toThrow(`offshoot.json: ${key}: cannot be honoured: `);
  });

  it('is named with all the others, and with the tools whose denial would meet it', () => {
    const file = { hooks: { pre_tool_call: [{}] }, tools: { exec: { mode: 'allowlist' } } };
    expect(() => load(file)).toThrow(/tools\.exec\.mode: .*; or deny exec\n.*hooks\.pre_tool_call: /);
  });

  it.each<object>([
    { tools: { exec: { mode: 'allowlist' }, deny: ['exec'] } },
    sandboxed({ workspaceAccess: 'none', scope: 'session' }, { profile: 'minimal' }),
    sandboxed({ mode: 'off', workspaceAccess: 'ro', docker: { memory: '1g' } }),
    {
      agents: {
        defaults: { sandbox: { mode: 'all', workspaceAccess: 'ro' } },
        entries: { a: { sandbox: { workspaceAccess: 'rw' } } },
      },
    },
    { session: { sendPolicy: { default: 'deny' } } },
    { hooks: { pre_tool_call: [] }, proxy: { enabled: false, proxyUrl: 'http://proxy.test' } },
  ])('%j restricts nothing that an agent could do, and starts', (file) => {
    expect(() => load(file)).not.toThrow();
  });
});

describe('a name that no product knows', () => {
  it.each<[object, string]>([
    [{ agents: { entires: {} } }, 'agents.entires: unknown key, so it is ignored; did you mean "entries"?'],
    [
      entry({ tools: { denny: [] } }),
      'agents.entries.solo.tools.denny: unknown key, so it is ignored; did you mean "deny"?',
    ],
    [
      { agents: { list: [{ id: 'a', identty: {} }] } },
      'agents.list[0].identty: unknown key, so it is ignored; did you mean "identity"?',
    ],
    [{ mcpServers: {} }, 'mcpServers: unknown key, so it is ignored; did you mean "mcp_servers"?'],
    [{ subagents: {} }, 'subagents: unknown key, so it is ignored; did you mean "agents.defaults.subagents"?'],
    [{ pineapple: 1 }, 'pineapple: unknown key, so it is ignored'],
    [{ tools: { deny: ['exce'] } }, 'tools.deny: "exce" denies no built-in tool or MCP server; did you mean "exec"?'],
    [
      { tools: { subagents: { tools: { deny: ['wbe_*'] } } } },
      'tools.subagents.tools.deny: "wbe_*" denies no built-in tool or MCP server',
    ],
    [
      { ...entry({ tools: { deny: ['gti__push'] } }), mcp_servers: servers() },
      'agents.entries.solo.tools.deny: "gti__push" denies no built-in tool or MCP server; did you mean "git__push"?',
    ],
    [
      { tools: { allow: ['raed', 'lookup_order'] } },
      'tools.allow: "raed" allows no built-in tool or MCP server; did you mean "read"?',
    ],
    [
      { agent: { disabled_toolsets: ['termnal'] } },
      'agent.disabled_toolsets: "termnal" is no toolset or MCP server; did you mean "terminal"?',
    ],
  ])('%j gets one warning', (file, warning) => {
    expect(load(file).warnings).toEqual([warning]);
  });

  it('is not any name of a tool, a group or a server', () => {
    const deny = [
      'Exec',
      'bash',
      'apply_patch',
      'group:ui',
      'sessions_*',
      'git',
      'git__push',
      '*__delete',
      'bundle-mcp',
    ];
    expect(load({ tools: { deny }, mcp_servers: servers() }).warnings).toEqual([]);
  });
});

describe("Hermes's file", () => {
  it('starts with the keys that its installer writes', () => {
    const config = load(
      `
      _config_version: 50
      model: {default: vendor/model, provider: auto, base_url: "https://openrouter.ai/api/v1"}
      terminal: {backend: local, cwd: ., timeout: 180, container_memory: 5120}
      browser: {inactivity_timeout: 120}
      tool_loop_guardrails: {hard_stop_enabled: false}
      max_concurrent_sessions: null
      agent: {max_turns: 500, reasoning_effort: medium, service_tier: ""}
      gateway:
      platform_toolsets: {cli: [hermes-cli], slack: [hermes-slack]}
      code_execution: {timeout: 300, max_tool_calls: 50}
      delegation: {max_iterations: 250, fallback_providers: [], oneshot_max_children: 2}
      security: {tirith_fail_open: true, website_blocklist: {enabled: false}}
      hooks: {}
      plugins: {clone_timeout_seconds: 300}
      auth: {adopt_external_logins: true, codex_login_flow: device_code}`,
      { OPENROUTER_API_KEY: 'router-key' },
    );
    expect(config.warnings).toEqual([expect.stringContaining('has keys that Offshoot does not use')]);
    expect(withheld(config)).toEqual([]);
    expect(agentOf(config).subagents.model).toBeNull();
  });

  it('has fallbacks, which children inherit unless they are given their own', () => {
    const large = { provider: 'local', model: 'large' };
    const agentWith = (delegation: object) =>
      agentOf(load({ models: { providers: { local } }, model: 'local/small', fallback_model: large, delegation }));
    expect(names(agentWith({}).model)).toEqual(['local/small', 'local/large']);
    expect(agentWith({}).subagents.model).toBeNull();
    expect(names(agentWith({ fallback_providers: [] }).subagents.model)).toEqual(['local/small']);
    const own = {
      model: 'large',
      fallback_providers: [
        { provider: 'nobody', model: 'x' },
        { ...large, model: 'small' },
      ],
    };
    expect(names(agentWith(own).subagents.model)).toEqual(['local/large', 'local/small']);
  });

  it("says that children's fallbacks are not used beside OpenClaw's model for them", () => {
    const { warnings } = load({
      models: { providers: { local } },
      agents: { defaults: { model: 'local/large', subagents: { model: 'local/small' } } },
      delegation: { fallback_providers: [{ provider: 'local', model: 'large' }] },
    });
    expect(warnings).toContainEqual(expect.stringContaining('delegation.fallback_providers: is not used'));
  });
});
