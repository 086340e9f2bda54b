import type { Config } from '#config/config';
import { contains } from '#config/folders';
import type { TenantSettings } from '#contracts/tenants';
import type { AgentSettings, Settings, TenantLimits } from '#domain/settings';

export interface TenantFacts {
  settings: TenantSettings;
  /** The file's defaults were worked out with this tenant in mind. */
  isInFile: boolean;
  budget: TenantLimits['budget'];
}

/** The folders that the file opens to agents. */
export function sharedFolders({ tools, settings }: Config): string[] {
  return [...tools.roots, ...[...settings.agents.values()].flatMap(({ workspace }) => workspace ?? [])];
}

/** An agent whose workspace is not the tenant's to use works in a folder of its tree. */
function withinRoots({ agents, formerMain }: Settings, roots: readonly string[]): Partial<Settings> {
  const confine = (agent: AgentSettings): AgentSettings => {
    const { workspace } = agent;
    return workspace === null || roots.some((root) => contains(root, workspace))
      ? agent
      : { ...agent, workspace: null };
  };
  return {
    agents: new Map([...agents].map(([id, agent]) => [id, confine(agent)])),
    formerMain: formerMain && confine(formerMain),
  };
}

/** A harness is a terminal too. A remote account keeps commands from the worker, but not tenants from each other. */
function withSandboxedTerminalOnly({ tools, backends, acp }: Settings): Partial<Settings> {
  const backend = backends[tools.backend];
  return {
    tools: { ...tools, unsandboxedExec: false },
    backends: { ...backends, [tools.backend]: { ...backend, isolated: backend.isolated && !backend.sharedAccount } },
    acp: { ...acp, enabled: false },
  };
}

/** The configuration as one tenant has it. It only ever narrows the file's. */
export function tenantConfig<Whole extends Config>(
  config: Whole,
  { settings: own, isInFile, budget }: TenantFacts,
): Whole {
  const { settings } = config;
  const shared = sharedFolders(config);
  const granted = own.roots?.filter((root) => shared.some((folder) => contains(folder, root)));
  const roots = granted ?? (isInFile ? null : []);
  return {
    ...config,
    tools: { ...config.tools, roots: roots ?? config.tools.roots },
    settings: {
      ...settings,
      ...(roots && withinRoots(settings, roots)),
      ...(!isInFile && !settings.tools.unsandboxedForEveryTenant && withSandboxedTerminalOnly(settings)),
      // A harness calls models of its own choice.
      ...(own.models && { acp: { ...settings.acp, enabled: false } }),
      tenant: { models: own.models, channels: own.channels, roots: roots ?? undefined, budget },
    },
  };
}
