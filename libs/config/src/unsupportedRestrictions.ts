import type { AgentSettings, Settings } from '#domain/settings';
import { asksForEveryCommand } from './execPolicy.js';
import { findKeys, isEmpty } from './keyPaths.js';
import { DOCKER_RESTRICTIONS, hasIsolatedWorkspace } from './sandbox.js';
import { flag } from './schema/fields.js';
import type { FileConfig } from './schema/file.js';
import { isTurnedOff } from './schema/service.js';

export interface RestrictionContext {
  file: FileConfig;
  settings: Settings;
}

/** A key of OpenClaw's or Hermes's that restricts agents in a way that Offshoot cannot. It stops the start. */
export interface UnsupportedRestriction {
  /** Patterns for `findKeys`. */
  keys: readonly string[];
  /** Whether this value restricts anything. By default, any that is not empty does. */
  when?: (value: unknown, context: RestrictionContext) => boolean;
  /** The tools that it restricts. It is met if none of the agents that it covers has them. */
  tools?: readonly string[];
  /** It covers only sandboxed sessions. */
  inSandbox?: true;
  /** Of a restriction on `tools`: the agents for which it is honoured. */
  honouredFor?: (agent: AgentSettings) => boolean;
  /** What to do instead. */
  advice: string;
}

const inTools = (key: string): string[] => [`tools.${key}`, `agents.entries|list.*.tools.${key}`];
const inSandbox = (key: string): string[] => [`agents.defaults.sandbox.${key}`, `agents.entries|list.*.sandbox.${key}`];

const isOn = (value: unknown): boolean => flag.safeParse(value).data === true;
const isOff = (value: unknown): boolean => flag.safeParse(value).data === false;
const is =
  (...words: string[]) =>
  (value: unknown): boolean =>
    typeof value === 'string' && words.includes(value.trim().toLowerCase());
const isBelow =
  (ours: number) =>
  (value: unknown): boolean =>
    Number(value) < ours;
const has = (value: unknown, pattern: string, test: (found: unknown) => boolean): boolean =>
  findKeys(value, pattern).some((found) => test(found.value));
const isSet = (value: unknown): boolean => !isEmpty(value);
const hasChannels = ({ settings }: RestrictionContext): boolean => settings.channels.size > 0;

const FILE_TOOLS = ['read', 'write', 'edit', 'search_files', 'attach_file'];

const OPENCLAW: UnsupportedRestriction[] = [
  {
    keys: inTools('toolsBySender'),
    when: (rules) => has(rules, '*.allow|deny', isSet),
    advice: 'give those callers an agent of their own, and a key for it',
  },
  {
    keys: inTools('exec.mode|security'),
    when: (value, { file }) => is('allowlist')(value) && !asksForEveryCommand(file.tools?.exec),
    tools: ['exec'],
    advice: 'set tools.exec.mode to "ask", to approve each command',
  },
  {
    keys: ['agents.entries|list.*.tools.exec.mode|ask'],
    when: (value, { file }) => is('ask', 'auto', 'always')(value) && !asksForEveryCommand(file.tools?.exec),
    tools: ['exec'],
    advice: 'set the top-level tools.exec.mode to "ask", which holds for every agent',
  },
  {
    keys: inTools('exec.strictInlineEval'),
    when: (value, { file }) => isOn(value) && !asksForEveryCommand(file.tools?.exec),
    tools: ['exec'],
    advice: 'set tools.exec.mode to "ask", or list the interpreters in approvals.require and remove this key',
  },
  { keys: inTools('exec.host'), when: is('node'), tools: ['exec'], advice: 'use tools.exec.ssh in its place' },
  {
    keys: inTools('fs.workspaceOnly'),
    when: (value, { file }) => isOn(value) && isSet(file.tools?.fs?.roots ?? []),
    tools: FILE_TOOLS,
    advice: 'remove tools.fs.roots',
  },
  {
    keys: ['tools.web.fetch.ssrfPolicy.blockedHostnames'],
    tools: ['web_fetch'],
    advice: 'block those hosts in your network and remove this key',
  },
  {
    keys: ['browser.ssrfPolicy.blockedHostnames|hostnameAllowlist'],
    tools: ['browser'],
    advice: 'block those hosts in your network and remove this key',
  },
  {
    keys: ['tools.sessions.visibility'],
    when: (value, { settings }) =>
      is('agent')(value) &&
      [...settings.agents.values()].some(({ id, subagents }) => subagents.allowAgents?.some((other) => other !== id)),
    tools: ['sessions_list', 'sessions_history', 'sessions_send'],
    advice: 'use "tree", as these tools reach the children of a session whatever their agent',
  },
  {
    keys: inSandbox('workspaceAccess'),
    when: is('ro'),
    tools: ['exec', 'process'],
    inSandbox: true,
    advice: 'use "rw", as a command can write to the folder of its run',
  },
  {
    keys: inSandbox('workspaceAccess'),
    when: is('none'),
    tools: [...FILE_TOOLS, 'exec', 'process'],
    inSandbox: true,
    honouredFor: hasIsolatedWorkspace,
    advice:
      'use mode "all" with scope "agent" and one tenant, or "rw" with no `workspace` for a new folder in each tree',
  },
  {
    keys: inSandbox(DOCKER_RESTRICTIONS),
    tools: ['exec'],
    inSandbox: true,
    honouredFor: ({ sandbox }) => sandbox.backend === 'docker',
    advice: 'set sandbox.backend to "docker"',
  },
  {
    keys: inTools('loopDetection.enabled'),
    when: isOn,
    advice: 'bound runs with subagents.maxIterations or subagents.budget, and turn this off',
  },
  {
    keys: ['session.sendPolicy'],
    when: (policy, context) =>
      hasChannels(context) && (has(policy, 'default', is('deny')) || has(policy, 'rules.*.action', is('deny'))),
    advice: 'remove the channels that must not be sent to, and this key',
  },
  {
    keys: ['commands.allowFrom'],
    when: (senders, context) => hasChannels(context) && isSet(senders),
    advice: 'remove it if everyone who can write to a session may use its slash commands',
  },
  {
    keys: ['commands.text'],
    when: (value, context) => hasChannels(context) && isOff(value),
    advice: 'remove it if everyone who can write to a session may use its slash commands',
  },
  {
    keys: ['acp.dispatch.enabled'],
    when: (value, context) => isOff(value) && context.settings.acp.enabled && hasChannels(context),
    advice: 'turn off acp.enabled or session.threadBindings, and remove this key',
  },
  {
    keys: ['proxy'],
    when: (proxy) => !has(proxy, 'enabled', isOff) && has(proxy, 'enabled|proxyUrl', isSet),
    advice: 'set HTTPS_PROXY, restrict the network of the workers, and remove this key',
  },
  {
    keys: ['logging.redactPatterns'],
    advice: 'remove it if the event log and the live logs may hold such text',
  },
];

const HERMES: UnsupportedRestriction[] = [
  {
    keys: ['hooks.pre_tool_call'],
    advice: 'Offshoot runs no hooks, so move the rules to approvals.deny or tools.deny and remove this key',
  },
  {
    keys: ['security.website_blocklist'],
    when: (blocklist) => has(blocklist, 'enabled', isOn),
    tools: ['web_fetch', 'web_search', 'browser'],
    advice: 'block those hosts in your network and turn this off',
  },
  {
    keys: ['security.tirith_fail_open'],
    when: isOff,
    tools: ['exec'],
    advice: 'Offshoot has no Tirith scanner, so use approvals.require and remove this key',
  },
  {
    keys: ['security.protected_instruction_extra_patterns'],
    tools: ['write', 'edit'],
    advice: 'make those files read-only and remove this key',
  },
  {
    keys: ['mcp_servers.*'],
    when: (server) => !isTurnedOff(server) && has(server, 'trust', (trust) => !is('full')(trust)),
    advice: 'MCP calls need no approval here, so list its harmless tools in tools.include and remove `trust`',
  },
  {
    keys: ['code_execution.timeout'],
    when: isBelow(300),
    tools: ['execute_code'],
    advice: 'raise it to 300, the fixed limit',
  },
  {
    keys: ['code_execution.max_tool_calls'],
    when: isBelow(50),
    tools: ['execute_code'],
    advice: 'raise it to 50, the fixed limit',
  },
  {
    keys: ['tool_loop_guardrails.hard_stop_enabled'],
    when: isOn,
    advice: 'bound runs with delegation.max_iterations and turn this off',
  },
  {
    keys: ['provider_routing', 'provider_routing.models.*'],
    when: (routing) => has(routing, 'only|ignore', isSet) || has(routing, 'data_collection', is('deny')),
    advice: 'set these rules in your OpenRouter account and remove them here',
  },
  {
    keys: ['privacy.redact_pii'],
    when: (value, context) => isOn(value) && hasChannels(context),
    advice: 'turn it off if models may see who wrote a message',
  },
];

export const UNSUPPORTED_RESTRICTIONS = [...OPENCLAW, ...HERMES];
