import { z } from 'zod';
import { backendsFor } from '#workspaces/backends/registry';
import { sandboxDocker } from './containers.js';
import {
  amount,
  strictSection,
  count,
  falseAsOff,
  flag,
  fromText,
  identifier,
  listOf,
  milliseconds,
  numeric,
  oneOf,
  scalar,
  seconds,
  openSection,
  text,
  thinking,
} from './fields.js';
import { withUpstreamKeys } from './knownKeys.js';
import { agentTools } from './tools.js';
import { UPSTREAM_KEYS } from './upstreamKeys.js';

const model = fromText(
  (primary) => ({ primary }),
  strictSection({ primary: text, fallbacks: listOf(text) }, ['timeoutMs']),
);
export type ModelSection = z.output<typeof model>;

const perAgentSubagents = {
  model,
  thinking,
  allowAgents: listOf(scalar),
  requireAgentId: flag,
  delegationMode: oneOf('suggest', 'prefer'),
};

const subagents = strictSection({
  ...perAgentSubagents,
  maxConcurrent: count,
  maxChildrenPerAgent: numeric(z.int().min(1).max(20)),
  maxBatchSize: count,
  maxSpawnDepth: numeric(z.int().min(1).max(5)),
  maxQueued: count,
  maxIterations: count,
  maxRepeatedFailures: numeric(z.int().min(0)).refine((limit) => limit === 0 || limit >= 3, 'must be 0, or 3 or more'),
  maxFailedAttempts: numeric(z.int().min(0)),
  orchestratorEnabled: flag,
  runTimeoutSeconds: amount,
  archiveAfterMinutes: amount,
  announceTimeoutMs: milliseconds,
  announceRetry: strictSection({ attempts: count, baseDelayMs: milliseconds, maxDelayMs: milliseconds }),
  stall: strictSection({ idleSeconds: seconds, toolSeconds: seconds, graceSeconds: seconds }),
  recovery: strictSection({
    mode: oneOf('resume', 'unknown'),
    maxAttempts: numeric(z.int().min(0)),
    staleAfterMinutes: numeric(z.number().positive()),
  }),
  budget: strictSection({ tokens: count, costUsd: numeric(z.number().positive()), runs: count, seconds }),
  worktreeIsolation: flag,
  worktreeSetupCommand: text,
  workspaceCleanup: strictSection({ enabled: flag, afterHours: amount, removeLooseFiles: flag }),
  surfaceProcessNotices: flag,
  providerWaitSeconds: numeric(z.number().min(0)),
  toolCallTimeoutSeconds: numeric(z.number().positive()),
  approvalTimeoutSeconds: numeric(z.number().positive()),
});

const sandbox = strictSection(
  {
    mode: falseAsOff(oneOf('off', 'non-main', 'all')),
    backend: oneOf(...backendsFor('sandbox'), 'openshell'),
    network: flag,
    workspaceAccess: oneOf('none', 'ro', 'rw'),
    scope: oneOf('session', 'agent', 'shared'),
    perSession: flag,
    docker: sandboxDocker,
  },
  ['sessionToolsVisibility', 'workspaceRoot', 'ssh', 'browser', 'prune'],
);

const inheritable = {
  model,
  modelPolicy: strictSection({ allow: listOf(text) }),
  thinkingDefault: thinking,
  workspace: text,
  sandbox,
  approvals: strictSection({ mode: oneOf('deny', 'approve', 'ask') }),
};

const agent = openSection(
  {
    ...inheritable,
    default: flag,
    name: scalar,
    agentDir: text,
    subagents: strictSection(perAgentSubagents),
    tools: agentTools,
    runtime: openSection({
      type: oneOf('embedded', 'acp'),
      acp: openSection({ agent: text }, ['backend', 'cwd', 'mode']),
    }),
  },
  UPSTREAM_KEYS.agent,
);
export type AgentSection = z.output<typeof agent>;

const defaults = openSection(
  {
    ...inheritable,
    subagents,
    models: z.record(z.string(), openSection({ alias: text }, UPSTREAM_KEYS.modelAlias)),
    compaction: openSection({ enabled: flag, model }, UPSTREAM_KEYS.compaction),
    systemAgent: openSection({ agentId: scalar }),
    timeoutSeconds: amount,
  },
  UPSTREAM_KEYS.agentDefaults,
);

export const agents = openSection(
  {
    defaults,
    entries: z.record(identifier, agent),
    list: z.array(withUpstreamKeys(agent.extend({ id: identifier }), UPSTREAM_KEYS.agent)),
  },
  ['ownership'],
);
