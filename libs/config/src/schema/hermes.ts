import { z } from 'zod';
import {
  closed,
  count,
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
  shared,
  text,
  textMap,
  thinking,
} from './fields.js';
import { providerName } from './models.js';
import { sshTarget } from './tools.js';

const connection = {
  base_url: orBlank(httpUrl),
  api_key: orBlank(scalar.pipe(secret)),
  api_mode: orBlank(oneOf('chat_completions', 'codex_responses', 'anthropic_messages')),
};
const endpoint = { ...connection, provider: orBlank(text), model: orBlank(text) };

const review = shared(endpoint);
export type EndpointSection = z.output<typeof review>;

export const delegation = closed(
  {
    ...endpoint,
    reasoning_effort: orBlank(thinking),
    max_iterations: count,
    max_concurrent_children: count,
    max_spawn_depth: count,
    orchestrator_enabled: flag,
    child_timeout_seconds: numeric(z.number()),
    worktree_isolation: flag,
    surface_child_process_notifications: flag,
    subagent_auto_approve: flag,
  },
  ['default_toolsets', 'inherit_mcp_toolsets', 'max_async_children', 'max_summary_chars'],
);

/** Hermes's top-level keys, but for `approvals` and `mcp_servers`. */
export const hermesKeys = {
  model: fromText(
    (name) => ({ default: name }),
    shared({ ...endpoint, default: orBlank(text), context_length: count, max_tokens: count, default_headers: textMap }),
  ),
  providers: z.record(providerName, shared({ ...connection, key_env: orBlank(text), extra_headers: textMap })),
  auxiliary: shared({ review }),
  delegation,
  agent: shared({ disabled_toolsets: listOf(text), reasoning_effort: orBlank(thinking) }),
  terminal: shared({
    backend: orBlank(text.toLowerCase()),
    timeout: seconds,
    ssh_host: orBlank(sshTarget),
    ssh_user: orBlank(sshTarget),
    ssh_port: port,
    ssh_key: orBlank(text),
  }),
  security: shared({ website_blocklist: shared({ enabled: flag }) }),
};
