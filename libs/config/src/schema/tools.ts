import { z } from 'zod';
import { backendsFor } from '#workspaces/backends/registry';
import {
  strictSection,
  falseAsOff,
  flag,
  listOf,
  oneOf,
  port,
  seconds,
  openSection,
  text,
  toolNames,
} from './fields.js';
import { UPSTREAM_KEYS } from './upstreamKeys.js';
import { webSearch } from './web.js';

const filter = { allow: toolNames, deny: toolNames };
const profile = oneOf('minimal', 'messaging', 'coding', 'full');

export const toolFilter = strictSection(filter, ['alsoAllow']);

const execPolicy = {
  mode: oneOf('deny', 'allowlist', 'ask', 'auto', 'full'),
  security: oneOf('deny', 'allowlist', 'full'),
  ask: falseAsOff(oneOf('off', 'on-miss', 'always')),
  host: oneOf('auto', 'sandbox', 'gateway', 'node'),
};

const scope = {
  ...filter,
  profile,
  alsoAllow: toolNames,
  byProvider: z.record(z.string(), strictSection({ ...filter, profile }, ['alsoAllow'])),
  sandbox: strictSection({ tools: toolFilter }),
  exec: openSection(execPolicy, UPSTREAM_KEYS.exec),
  message: openSection({ actions: openSection({ allow: listOf(text) }) }, ['broadcast', 'crossContext']),
};

export const agentTools = openSection(scope, [...UPSTREAM_KEYS.agentTools, 'fs']);
export type ToolScopeSection = z.output<typeof agentTools>;

export const sshTarget = text.regex(/^[^-\s]\S*$/, 'must be host or user@host');

export const tools = openSection(
  {
    ...scope,
    subagents: strictSection({ tools: toolFilter }),
    fs: strictSection({ roots: listOf(text) }, ['workspaceOnly']),
    sessions: openSection({ visibility: oneOf('self', 'tree', 'agent', 'all') }),
    web: openSection({
      fetch: openSection(
        { enabled: flag, allowPrivateNetwork: flag, useTrustedEnvProxy: flag },
        UPSTREAM_KEYS.webFetch,
      ),
      search: webSearch,
    }),
    exec: openSection(
      {
        ...execPolicy,
        backend: oneOf(...backendsFor('default')),
        unsandboxed: flag,
        timeoutSeconds: seconds,
        timeoutSec: seconds,
        passEnv: listOf(text),
        ssh: z.strictObject({
          target: sshTarget,
          port: port.optional(),
          identityFile: text.optional(),
          knownHostsFile: text.optional(),
        }),
      },
      UPSTREAM_KEYS.exec,
    ),
  },
  UPSTREAM_KEYS.tools,
);

/** The last three modes are Hermes's. */
export const approvals = strictSection(
  {
    mode: falseAsOff(oneOf('deny', 'approve', 'ask', 'manual', 'smart', 'off')),
    require: listOf(text),
    deny: listOf(text),
  },
  [
    'exec',
    'plugin',
    'timeout',
    'cron_mode',
    'single_query_mode',
    'unattended_mode',
    'smart_policy',
    'denial_breaker_threshold',
    'mcp_reload_confirm',
    'destructive_slash_confirm',
  ],
);
