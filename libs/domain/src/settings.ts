import type { ContainerBackendName, ContainerSettings } from './containerSettings.js';
import type { ModelRef, ThinkingLevel } from './model.js';
import type { BudgetScope } from './spawning/budgets.js';
import type { Budget } from './values.js';

/** The part of the configuration that decisions depend on, with every default applied. It holds no secret. */
export interface Settings {
  /** Never empty. */
  agents: ReadonlyMap<string, AgentSettings>;
  defaultAgentId: string;
  /** What stored sessions of `main` run as when the file names only other agents. No new session can have it. */
  formerMain: AgentSettings | null;
  /** The limits of a top-level session's turn. 0 seconds is none. */
  turns: { maxIterations: number; timeoutSeconds: number };
  subagents: SubagentSettings;
  tools: ToolSettings;
  backends: Readonly<Record<TerminalBackendName, BackendCapabilities>>;
  channels: ReadonlyMap<string, ChannelSettings>;
  hasDeliveryHook?: boolean;
  /** The model of `/review`, or `null` for the requester's. */
  reviewModel: ModelChoice | null;
  /** Whether what is cut from a transcript is summarised, and by which model. `null` is the run's own. */
  compaction: { enabled: boolean; model: ModelChoice | null };
  /** The server's, as an IANA name. */
  timeZone: string;
  acp: { enabled: boolean; harnesses: readonly string[] };
  /** Present in the settings that a tenant's trees are decided with. */
  tenant?: TenantLimits;
  /** A model by `provider/id`, alias or bare id, or `undefined` when no provider has it. */
  findModel(name: string): ModelRef | undefined;
  /** What to offer a person: `provider/id`, and `provider/*` for a provider that takes any id. */
  modelNames: readonly string[];
}

/** What is absent is not limited. */
export interface TenantLimits {
  models?: readonly string[];
  channels?: readonly string[];
  /** All the folders that are open to it, besides those of its trees. */
  roots?: readonly string[];
  /** With what has been spent, as far as this pod knows. */
  budget?: () => BudgetScope;
}

/** A model, then its fallbacks. */
export type ModelChoice = readonly [ModelRef, ...ModelRef[]];

export type ApprovalMode = 'deny' | 'approve' | 'ask';
export type TerminalBackendName = 'local' | 'bubblewrap' | 'ssh' | ContainerBackendName;

/** What a terminal backend can do. Callers ask this, never which backend it is. */
export interface BackendCapabilities {
  /** A run's folder is on the worker's disk, so the worker can read instruction files and make worktrees there. */
  localFiles: boolean;
  /** Commands and file tools cannot reach the worker's other files and processes. */
  isolated: boolean;
  /** It can deny a run the network. */
  canBlockNetwork: boolean;
  /** All runs are one user of one machine, whatever their tenant. */
  sharedAccount: boolean;
}

export interface AgentSettings {
  id: string;
  name: string | null;
  model: ModelChoice;
  /** The models that a session or a spawn may name, as `provider/id` or a prefix and `*`. Empty allows all. */
  allowedModels: readonly string[];
  thinking: ThinkingLevel | null;
  /** Absolute. `null` gives each tree a folder of its own. */
  workspace: string | null;
  /** The agent's own `subagents` over the default ones. `null` leaves it to the requester. */
  subagents: {
    model: ModelChoice | null;
    thinking: ThinkingLevel | null;
    allowAgents: readonly string[] | null;
    requireAgentId: boolean;
    delegationMode: 'suggest' | 'prefer';
  };
  tools: ToolScope;
  /** `backend` runs this agent's sandboxed sessions; the others use `tools.backend`. */
  sandbox: {
    mode: 'off' | 'non-main' | 'all';
    backend: TerminalBackendName;
    container: ContainerSettings;
    network: boolean;
    tools: ToolFilter;
  };
  approvalMode: ApprovalMode;
  /** The ACP harness that runs this agent by default. */
  harness: string | null;
}

export interface SubagentSettings {
  maxConcurrent: number;
  maxChildrenPerAgent: number;
  maxBatchSize: number;
  maxSpawnDepth: number;
  maxQueued: number;
  maxIterations: number;
  /** How often a child's call may fail in the same way. 0 is no limit. */
  maxRepeatedFailures: number;
  /** How often in a row a model's children may fail before it can start no more. 0 is no limit. */
  maxFailedAttempts: number;
  orchestratorEnabled: boolean;
  /** 0 is none. */
  runTimeoutSeconds: number;
  archiveAfterMinutes: number;
  announceTimeoutMs: number;
  announceRetry: { attempts: number; baseDelayMs: number; maxDelayMs: number };
  stall: { idleSeconds: number; toolSeconds: number; graceSeconds: number };
  recovery: { mode: 'resume' | 'unknown'; maxAttempts: number; staleAfterMinutes: number };
  budget: Budget | null;
  worktreeIsolation: boolean;
  worktreeSetupCommand: string | null;
  workspaceCleanup: { enabled: boolean; afterHours: number; removeLooseFiles: boolean };
  surfaceProcessNotices: boolean;
  /** How long a call to one of the caller's own tools waits for its answer. */
  providerWaitSeconds: number;
  toolCallTimeoutSeconds: number;
  approvalTimeoutSeconds: number;
}

/** An empty `allow` allows everything. */
export interface ToolFilter {
  allow: readonly string[];
  deny: readonly string[];
}

export type ToolProfile = 'minimal' | 'messaging' | 'coding' | 'full';

export interface ToolScope extends ToolFilter {
  profile: ToolProfile | null;
  alsoAllow: readonly string[];
  /** By `provider` or `provider/id`, in lower case. */
  byProvider: Readonly<Record<string, ToolFilter & { profile: ToolProfile | null }>>;
}

export interface ToolSettings extends ToolScope {
  subagents: ToolFilter;
  sandbox: ToolFilter;
  /** By MCP server, in lower case: the only tools of it that are offered. */
  mcpIncludes: ReadonlyMap<string, readonly string[]>;
  /** Where sessions that are not sandboxed run their commands. */
  backend: TerminalBackendName;
  container: ContainerSettings;
  network: boolean;
  /** Off by default when there is more than one tenant. */
  unsandboxedExec: boolean;
  /** The file says so outright, so it holds for tenants made at run time too. */
  unsandboxedForEveryTenant?: boolean;
  /** The built-in tools of this deployment that a worker of the first release lacks. */
  newerTools: readonly string[];
}

export interface ChannelSettings {
  tools: ToolFilter;
  /** 0 hours is off. */
  threadBindings: { enabled: boolean; spawnSessions: boolean; idleHours: number; maxAgeHours: number };
}
