import { z } from 'zod';
import { isRecord } from '#domain/json';
import { discord, feishu, matrix, telegram } from './chat.js';
import {
  amount,
  strictSection,
  count,
  flag,
  httpUrl,
  identifier,
  filterEntries,
  listOf,
  numeric,
  oneOf,
  scalar,
  seconds,
  secret,
  openSection,
  text,
  textMap,
  toolNames,
} from './fields.js';
import { toolFilter } from './tools.js';
import { UPSTREAM_KEYS } from './upstreamKeys.js';

export const bearerKey = secret.regex(/^\S*$/, 'must have no spaces');

const apiKey = z.strictObject({
  key: bearerKey,
  name: text,
  tenant: identifier.default('default'),
  role: oneOf('client', 'auditor', 'admin').default('client'),
  agents: listOf(identifier).optional(),
});

export const auth = strictSection({ keys: z.array(apiKey), order: z.record(z.string(), listOf(text)) }, [
  'profiles',
  'cooldowns',
  'adopt_external_logins',
  'codex_login_flow',
]);

export const cluster = strictSection({
  leaseSeconds: seconds,
  sweepSeconds: seconds,
  drainSeconds: amount,
  workerConcurrency: count,
});

const threadBindings = strictSection({ enabled: flag, spawnSessions: flag, idleHours: amount, maxAgeHours: amount }, [
  'defaultSpawnContext',
]);

export const session = openSection({ threadBindings }, UPSTREAM_KEYS.session);

const http = z.strictObject({
  type: z.literal('http'),
  url: httpUrl,
  secret: text.refine(
    (value) => /^whsec_./.test(value) && z.base64().safeParse(value.slice('whsec_'.length)).success,
    'must be "whsec_" and base64: use "whsec_$(openssl rand -base64 32)"',
  ),
});

export const deliveryHook = http
  .omit({ type: true })
  .extend({ timeoutMs: numeric(z.int().min(1).max(60_000)).optional() });

const everyChannel = {
  enabled: flag.optional(),
  tools: toolFilter.optional(),
  threadBindings: threadBindings.optional(),
};

const channel = z
  .looseObject({ type: oneOf('http', 'telegram', 'discord', 'matrix', 'feishu') })
  .transform((section): unknown => section)
  .pipe(
    z.discriminatedUnion('type', [
      http.extend(everyChannel),
      telegram.extend(everyChannel),
      discord.extend(everyChannel),
      matrix.extend(everyChannel),
      feishu.extend(everyChannel),
    ]),
  );

export const isTurnedOff = (section: unknown): boolean =>
  isRecord(section) &&
  (flag.safeParse(section.enabled).data === false || flag.safeParse(section.disabled).data === true);

/** OpenClaw's channels are known by their name and have no `type`. One of ours that forgot it has a `url` and a `secret`. */
export const channels = filterEntries(
  (_, value) => isRecord(value) && !isTurnedOff(value) && ('type' in value || ('url' in value && 'secret' in value)),
  z.record(z.string(), channel),
);

const command = { command: text, args: z.array(scalar), env: textMap };

export const acp = strictSection(
  {
    enabled: flag,
    allowedAgents: listOf(text),
    agents: z.record(identifier, strictSection(command)),
  },
  ['backend', 'defaultAgent', 'dispatch', 'fallbacks', 'maxConcurrentSessions', 'runtime', 'stream'],
);

const mcpToolPatterns = toolNames.refine(
  (names) => !names.some((name) => /[?[]/.test(name)),
  'can have no wildcard but "*"',
);
const mcpToolFilter = openSection({ include: mcpToolPatterns, exclude: mcpToolPatterns }, ['prompts', 'resources']);

const mcpServer = openSection(
  {
    ...command,
    enabled: flag,
    disabled: flag,
    cwd: text,
    url: httpUrl,
    headers: textMap,
    timeoutSeconds: seconds,
    timeout: seconds,
    toolFilter: mcpToolFilter,
    tools: mcpToolFilter,
  },
  UPSTREAM_KEYS.mcpServer,
);
export type McpServerSection = z.output<typeof mcpServer>;

export const mcpServers = filterEntries(
  (_, server) => !isTurnedOff(server),
  z.record(
    z.string().regex(/^(?!.*__)[\w-]{0,39}[A-Za-z0-9]$/, 'must be at most 40 letters, digits, "-" and single "_"'),
    mcpServer,
  ),
);
