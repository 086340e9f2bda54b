import { z } from 'zod';
import { count, flag, filterEntries, listOf, numeric, orBlank, scalar, seconds, openSection, text } from './fields.js';
import { UPSTREAM_KEYS } from './upstreamKeys.js';

/** Text, or a reference that could not be filled in. A value that is unusable turns the search off, with a warning. */
const setting = z.preprocess(
  (value) => (typeof value === 'symbol' ? { source: 'env', id: value.description } : value),
  orBlank(z.union([scalar, z.object({ source: text, id: text, provider: text.optional() })])),
);

const connection = { baseUrl: setting, apiKey: setting };

const providerName = orBlank(text.toLowerCase());

export const webSearch = openSection(
  {
    ...connection,
    enabled: flag,
    provider: providerName,
    maxResults: count,
    timeoutSeconds: seconds,
    requestsPerMinute: numeric(z.number().positive()),
  },
  UPSTREAM_KEYS.webSearch,
);

const searchPlugin = openSection(
  { enabled: flag, config: openSection({ webSearch: openSection(connection, ['categories', 'language', 'mode']) }) },
  UPSTREAM_KEYS.plugin,
);
const searchPlugins = filterEntries(
  (name) => ['brave', 'tavily', 'searxng'].includes(name),
  z.record(z.string(), searchPlugin),
);

/** Top-level keys: OpenClaw's `browser` and `plugins`, and Hermes's `web`. */
export const webKeys = {
  browser: openSection(
    { enabled: flag, executablePath: orBlank(text), noSandbox: flag, maxConcurrent: count },
    UPSTREAM_KEYS.browser,
  ),
  // Hermes's `enabled` is a list of names.
  plugins: openSection({ enabled: z.unknown(), deny: listOf(text), entries: searchPlugins }, UPSTREAM_KEYS.plugins),
  web: openSection({ backend: providerName, search_backend: providerName }, UPSTREAM_KEYS.hermesWeb),
};
