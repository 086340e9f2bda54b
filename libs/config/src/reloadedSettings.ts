import { isDeepStrictEqual } from 'node:util';
import type { Config, ToolsConfig } from './config.js';
import { ConfigError } from './configError.js';
import { parseFile } from './configFile.js';

/** What a running pod can take over. A field that is added to `Config` needs a restart until it is listed here. */
const RELOADED = [
  'settings',
  'keys',
  'modelIsExplicit',
  'providers',
  'modelFacts',
  'credentialsFor',
  'channels',
  'deliveryHook',
  'allowListEntries',
  'secrets',
  'warnings',
] as const;

export type ReloadedSettings = Pick<Config, (typeof RELOADED)[number]>;

/** Where each is set, for messages. */
const TOOL_KEYS: Record<keyof ToolsConfig, string> = {
  roots: 'tools.fs.roots',
  execTimeoutSeconds: 'tools.exec.timeoutSeconds',
  passEnv: 'tools.exec.passEnv',
  ssh: 'tools.exec.ssh',
  hosted: 'the variables of Modal or Daytona',
  approvals: 'approvals or tools.exec.mode',
  allowPrivateNetwork: 'tools.web.fetch.allowPrivateNetwork',
  useTrustedEnvProxy: 'tools.web.fetch.useTrustedEnvProxy',
  search: 'tools.web.search',
  browser: 'browser',
};

/** Pools, queues, servers and timers were made from these. */
function fixedAtStart(config: Config): Map<string, unknown> {
  const { maxConcurrent, recovery, workspaceCleanup } = config.settings.subagents;
  const { tools, mcpServers, harnesses, ...rest } = config;
  return new Map<string, unknown>([
    ['subagents.maxConcurrent', maxConcurrent],
    ['subagents.recovery', recovery],
    ['subagents.workspaceCleanup', workspaceCleanup],
    ['mcp.servers', mcpServers],
    ['acp.agents or acp.allowedAgents', harnesses],
    ...Object.entries(TOOL_KEYS).map(([name, key]) => [key, tools[name as keyof ToolsConfig]] as const),
    ...Object.entries(rest).filter(([name]) => !RELOADED.some((reloaded) => reloaded === name)),
  ]);
}

/** The part of `next` that replaces that of `current`. It is all or nothing, so that a pod runs one version of the file. */
export function reloadedSettings(current: Config, next: Config): ReloadedSettings {
  // An editor or a script may be half-way through saving it.
  if (next.file !== null && parseFile(next.file).isBlank) throw new ConfigError(next.file, ['is empty']);
  if (next.file === null && current.file !== null) throw new ConfigError(current.file, ['is gone']);
  const [before, after] = [fixedAtStart(current), fixedAtStart(next)];
  // `cluster.workerConcurrency` is `subagents.maxConcurrent` by default, and then only follows it.
  if (
    [current, next].every(({ cluster, settings }) => cluster.workerConcurrency === settings.subagents.maxConcurrent)
  ) {
    after.set('cluster', { ...next.cluster, workerConcurrency: current.cluster.workerConcurrency });
  }
  const changed = [...after].filter(([name, value]) => !isDeepStrictEqual(value, before.get(name)));
  if (changed.length > 0) {
    throw new ConfigError(next.file, [`a change to ${changed.map(([name]) => name).join(', ')} needs a restart`]);
  }
  const reloaded = Object.fromEntries(RELOADED.map((name) => [name, next[name]])) as ReloadedSettings;
  // Work in progress may still hold a secret that has left the file.
  const secrets = [...new Set([...current.secrets, ...next.secrets])].sort((a, b) => b.length - a.length);
  return { ...reloaded, secrets };
}
