import type { TerminalBackendName, ToolFilter, ToolScope, ToolSettings } from '#domain/settings';
import type { BackendUse, SshConfig } from '#workspaces/backends/backend';
import { BACKENDS, backendsFor } from '#workspaces/backends/registry';
import type { ApiKey, ToolsConfig } from './config.js';
import { checkBinds, warnOfLimits } from './containerChecks.js';
import { hostedCredentials, terminalContainer } from './containers.js';
import { asksForEveryCommand, deniesCommands } from './execPolicy.js';
import { mcpServerNames, mcpToolFilters } from './mcpServers.js';
import type { FileConfig } from './schema/file.js';
import type { ToolScopeSection } from './schema/tools.js';
import type { Source } from './source.js';
import { deniedByToolsets } from './toolsets.js';
import { configuredWebTools, resolveBrowser, resolveSearch } from './webSettings.js';

export const filterOf = (section: Partial<ToolFilter> | undefined): ToolFilter => ({
  allow: section?.allow ?? [],
  deny: section?.deny ?? [],
});

export function resolveToolScope(section: ToolScopeSection | undefined, key: string, source: Source): ToolScope {
  const { profile, allow = [], deny = [], alsoAllow = [], byProvider = {}, exec, message } = section ?? {};
  const messageActions = message?.actions?.allow ?? [];
  if (allow.length > 0 && alsoAllow.length > 0) {
    source.warn(`${key}.alsoAllow`, 'adds to the profile only: a tool must be in `allow` as well');
  }
  return {
    profile: profile ?? null,
    allow,
    alsoAllow,
    deny: [
      ...deny,
      ...(deniesCommands(exec) ? ['exec', 'process'] : []),
      ...(messageActions.length > 0 && !messageActions.includes('send') ? ['message'] : []),
    ],
    byProvider: Object.fromEntries(
      Object.entries(byProvider).map(([name, rule]) => [
        name.toLowerCase(),
        { ...filterOf(rule), profile: rule.profile ?? null },
      ]),
    ),
  };
}

export function resolveToolSettings(file: FileConfig, keys: readonly ApiKey[], source: Source): ToolSettings {
  const scope = resolveToolScope(file.tools, 'tools', source);
  const mcp = mcpToolFilters(file, source);
  return {
    ...scope,
    deny: [...scope.deny, ...deniedByToolsets(file, mcpServerNames(file)), ...turnedOffTools(file), ...mcp.excluded],
    mcpIncludes: mcp.included,
    subagents: filterOf(file.tools?.subagents?.tools),
    sandbox: filterOf(file.tools?.sandbox?.tools),
    newerTools: configuredWebTools(file, source),
    backend: terminalBackend(file, source),
    container: terminalContainer(file, source),
    network: file.terminal?.docker_network ?? true,
    // The tenant `default` always exists: its key is generated when none is given.
    unsandboxedExec: file.tools?.exec?.unsandboxed ?? keys.every(({ tenant }) => tenant === 'default'),
    unsandboxedForEveryTenant: file.tools?.exec?.unsandboxed,
  };
}

function turnedOffTools({ tools, cron }: FileConfig): string[] {
  return [
    ...(tools?.web?.fetch?.enabled === false ? ['web_fetch'] : []),
    ...(cron?.enabled === false ? ['cron'] : []),
    // Here these reach only other sessions.
    ...(tools?.sessions?.visibility === 'self' ? ['sessions_list', 'sessions_history', 'sessions_send'] : []),
  ];
}

export function resolveToolsConfig(file: FileConfig, source: Source): ToolsConfig {
  const exec = file.tools?.exec;
  const timeout = source.singleValue({
    'tools.exec.timeoutSeconds': exec?.timeoutSeconds,
    'tools.exec.timeoutSec': exec?.timeoutSec,
    'terminal.timeout': file.terminal?.timeout,
  });
  return {
    roots: (file.tools?.fs?.roots ?? []).map((root) => source.path(root)),
    execTimeoutSeconds: timeout ?? 600,
    passEnv: exec?.passEnv ?? [],
    ssh: resolveSsh(file, source),
    hosted: hostedCredentials(source),
    approvals: {
      require: asksForEveryCommand(exec) ? ['*'] : (file.approvals?.require ?? []),
      deny: file.approvals?.deny ?? [],
    },
    allowPrivateNetwork: file.tools?.web?.fetch?.allowPrivateNetwork ?? false,
    useTrustedEnvProxy: file.tools?.web?.fetch?.useTrustedEnvProxy ?? false,
    search: resolveSearch(file, source),
    browser: resolveBrowser(file, source),
  };
}

function terminalBackend(file: FileConfig, source: Source): ToolSettings['backend'] {
  const backend =
    source.singleValue({
      'tools.exec.backend': file.tools?.exec?.backend,
      'terminal.backend': file.terminal?.backend,
    }) ?? 'local';
  if (backend === 'docker') checkBinds(file.terminal?.docker_volumes, 'terminal.docker_volumes', source);
  return checkBackend(
    backend,
    'default',
    file.tools?.exec?.backend ? 'tools.exec.backend' : 'terminal.backend',
    file,
    source,
  );
}

/** The backend that the setting `key` names, which must exist for that use and be configured. */
export function checkBackend(
  name: string,
  use: BackendUse,
  key: string,
  file: FileConfig,
  source: Source,
): TerminalBackendName {
  const choices = backendsFor(use);
  const backend = choices.find((choice) => choice === name);
  if (!backend) {
    const hint = use === 'default' ? '; for a sandbox, set agents.defaults.sandbox.mode "all"' : '';
    source.fail(key, `"${name}" cannot be honoured: use ${choices.map((choice) => `"${choice}"`).join(' or ')}${hint}`);
  }
  const missing = BACKENDS[backend].missingKey?.({ ssh: resolveSsh(file, source) });
  if (missing) source.fail(key, `"${backend}" needs ${missing}`);
  warnOfLimits(backend, file, source);
  return backend;
}

function resolveSsh({ tools, terminal }: FileConfig, source: Source): SshConfig | null {
  const own = tools?.exec?.ssh;
  const hermesTarget = terminal?.ssh_host && [terminal.ssh_user, terminal.ssh_host].filter(Boolean).join('@');
  const target = source.singleValue({ 'tools.exec.ssh.target': own?.target, 'terminal.ssh_host': hermesTarget });
  if (target === undefined) return null;
  const identity = source.singleValue({
    'tools.exec.ssh.identityFile': own?.identityFile,
    'terminal.ssh_key': terminal?.ssh_key,
  });
  return {
    target,
    port: source.singleValue({ 'tools.exec.ssh.port': own?.port, 'terminal.ssh_port': terminal?.ssh_port }) ?? 22,
    identityFile: identity === undefined ? null : source.path(identity),
    knownHostsFile: own?.knownHostsFile === undefined ? null : source.path(own.knownHostsFile),
  };
}
