import { z } from 'zod';
import { isRecord } from '#domain/json';
import { terminalContainerKeys } from './containers.js';
import {
  strictSection,
  count,
  falseAsOff,
  flag,
  fromText,
  httpUrl,
  listOf,
  numeric,
  oneOf,
  orBlank,
  port,
  scalar,
  seconds,
  secret,
  openSection,
  text,
  textMap,
  thinking,
} from './fields.js';
import { providerName } from './models.js';
import { sshTarget } from './tools.js';
import { UPSTREAM_KEYS } from './upstreamKeys.js';

const connection = {
  base_url: orBlank(httpUrl),
  api_key: orBlank(scalar.pipe(secret)),
  api_mode: orBlank(oneOf('chat_completions', 'codex_responses', 'anthropic_messages')),
};
const endpoint = { ...connection, provider: orBlank(text), model: orBlank(text) };

const review = openSection(endpoint, UPSTREAM_KEYS.auxiliaryTask);
export type EndpointSection = z.output<typeof review>;

/** One entry, or a list. Any `api_mode` passes, as an entry that Offshoot cannot use is only skipped. */
const fallbacks = z.preprocess(
  (value) => (isRecord(value) ? [value] : value),
  z.array(
    openSection({ provider: orBlank(text), model: orBlank(scalar), base_url: orBlank(text) }, [
      'api_key',
      'api_key_env',
      'api_mode',
      'key_env',
    ]),
  ),
);
export type FallbackSection = z.output<typeof fallbacks>;

const reasoningEffort = falseAsOff(orBlank(thinking));

/** `null` is no limit, which Hermes writes as a word or as a number below 1. */
const turnLimit = fromText(
  (value) => (/^(none|unlimited|inf(inite|inity)?)?$/i.test(value) ? 0 : value),
  numeric(z.int()),
).transform((limit) => (limit < 1 ? null : limit));

const toolsets = listOf(scalar);

export const delegation = strictSection(
  {
    ...endpoint,
    fallback_providers: fallbacks,
    reasoning_effort: reasoningEffort,
    max_iterations: count,
    max_concurrent_children: count,
    max_spawn_depth: count,
    orchestrator_enabled: flag,
    child_timeout_seconds: numeric(z.number()),
    worktree_isolation: flag,
    surface_child_process_notifications: flag,
    subagent_auto_approve: flag,
  },
  UPSTREAM_KEYS.delegation,
);

/** Hermes's top-level keys, but for `approvals` and `mcp_servers`. */
export const hermesKeys = {
  model: fromText(
    (name) => ({ default: name }),
    openSection(
      { ...endpoint, default: orBlank(text), context_length: count, max_tokens: count, default_headers: textMap },
      UPSTREAM_KEYS.hermesModel,
    ),
  ),
  providers: z.record(
    providerName,
    openSection({ ...connection, key_env: orBlank(text), extra_headers: textMap }, UPSTREAM_KEYS.hermesProvider),
  ),
  fallback_providers: fallbacks,
  fallback_model: fallbacks,
  auxiliary: openSection({ review }, UPSTREAM_KEYS.auxiliary),
  delegation,
  agent: openSection(
    { disabled_toolsets: listOf(text), reasoning_effort: reasoningEffort, max_turns: turnLimit },
    UPSTREAM_KEYS.hermesAgent,
  ),
  toolsets,
  platform_toolsets: z.record(z.string(), toolsets),
  terminal: openSection(
    {
      backend: orBlank(text.toLowerCase()),
      timeout: seconds,
      ssh_host: orBlank(sshTarget),
      ssh_user: orBlank(sshTarget),
      ssh_port: port,
      ssh_key: orBlank(text),
      ...terminalContainerKeys,
    },
    UPSTREAM_KEYS.terminal,
  ),
};
