import type { BrowserConfig, SearchConfig } from './config.js';
import { flag, httpUrl, secret } from './schema/fields.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';

type Provider = SearchConfig['provider'];

interface ProviderDefaults {
  baseUrl?: string;
  urlVariables: readonly string[];
  /** A provider that has some needs a key. */
  keyVariables: readonly string[];
  /** A little under the limit of the smallest plan. */
  requestsPerMinute: number;
}

/** In the order in which one is chosen when none is named. */
const PROVIDERS: Record<Provider, ProviderDefaults> = {
  brave: {
    baseUrl: 'https://api.search.brave.com',
    urlVariables: [],
    keyVariables: ['BRAVE_API_KEY', 'BRAVE_SEARCH_API_KEY'],
    requestsPerMinute: 55,
  },
  tavily: {
    baseUrl: 'https://api.tavily.com',
    urlVariables: [],
    keyVariables: ['TAVILY_API_KEY'],
    requestsPerMinute: 90,
  },
  searxng: { urlVariables: ['SEARXNG_BASE_URL', 'SEARXNG_URL'], keyVariables: [], requestsPerMinute: 300 },
};

const isProvider = (name: string): name is Provider => Object.hasOwn(PROVIDERS, name);

/** `null` is no search. A variable alone never turns it on: a key in the environment may be meant for something else. */
export function resolveSearch(file: FileConfig, source: Source): SearchConfig | null {
  const own = file.tools?.web?.search;
  const hasPlugin = Object.values(file.plugins?.entries ?? {}).some(({ enabled }) => enabled !== false);
  if (own?.enabled === false || !(own ?? file.web ?? hasPlugin)) return null;
  const hermes = (file.web?.search_backend ?? file.web?.backend)?.replace(/^brave-free$/, 'brave');
  // With no provider named, an address is that of a SearXNG, and a key is Brave's, as in OpenClaw.
  const named = own?.provider ?? hermes ?? (own?.baseUrl && 'searxng') ?? (own?.apiKey && 'brave');
  const names = Object.keys(PROVIDERS);
  const outcomes = (named === undefined ? names : [named]).map((name) =>
    isProvider(name)
      ? searchWith(name, file, source)
      : `its provider must be one of ${names.join(', ')}, not "${name}"`,
  );
  const usable = outcomes.find((outcome) => typeof outcome !== 'string');
  const problems = outcomes.filter((outcome) => typeof outcome === 'string');
  if (!usable) source.warn('tools.web.search', `web_search is NOT offered: ${problems.join('; ')}`);
  return usable ?? null;
}

/** The settings for one provider, or what is wrong with them. */
function searchWith(provider: Provider, file: FileConfig, source: Source): SearchConfig | string {
  const defaults = PROVIDERS[provider];
  const own = file.tools?.web?.search;
  const plugin = file.plugins?.entries?.[provider];
  const allAreOff = flag.safeParse(file.plugins?.enabled).data === false;
  if (plugin?.enabled === false || allAreOff || file.plugins?.deny?.includes(provider)) {
    return `the plugin ${provider} is turned off`;
  }

  const firstSet = (variables: readonly string[]): string | undefined =>
    variables.map((name) => source.variable(name)).find(Boolean);
  const ofPlugin = plugin?.config?.webSearch;
  const baseUrl = ofPlugin?.baseUrl ?? own?.baseUrl ?? firstSet(defaults.urlVariables) ?? defaults.baseUrl;
  const needsKey = defaults.keyVariables.length > 0;
  const givenKey = ofPlugin?.apiKey ?? own?.apiKey ?? firstSet(defaults.keyVariables) ?? null;
  const isForeignSecret = givenKey !== null && typeof givenKey === 'object' && givenKey.source !== 'env';
  const apiKey = isForeignSecret && !needsKey ? null : givenKey;
  const unfilled = (reference: { source: string; id: string }): string =>
    reference.source === 'env'
      ? `${provider} needs the environment variable ${reference.id}`
      : `${provider} can take a secret only from the environment: write "\${NAME}"`;
  if (typeof baseUrl === 'object') return unfilled(baseUrl);
  if (apiKey !== null && typeof apiKey === 'object') return unfilled(apiKey);
  const url = httpUrl.safeParse(baseUrl).success ? URL.parse(baseUrl ?? '') : null;
  if (!url || url.username || url.password) return `${provider} needs an http or https baseUrl, without a password`;
  if ((apiKey !== null || needsKey) && !secret.safeParse(apiKey).success) {
    return `${provider} needs an apiKey of printable ASCII`;
  }
  return {
    provider,
    baseUrl: url.href,
    apiKey,
    maxResults: Math.min(own?.maxResults ?? 5, 20),
    timeoutSeconds: own?.timeoutSeconds ?? 30,
    requestsPerMinute: own?.requestsPerMinute ?? defaults.requestsPerMinute,
  };
}

export function resolveBrowser({ browser }: FileConfig, source: Source): BrowserConfig {
  return {
    enabled: browser?.enabled ?? true,
    executablePath: browser?.executablePath === undefined ? null : source.nameOrPath(browser.executablePath),
    // Chromium refuses to start its sandbox as root.
    sandbox: !(browser?.noSandbox ?? process.getuid?.() === 0),
    maxConcurrent: browser?.maxConcurrent ?? 4,
  };
}

export function configuredWebTools(file: FileConfig, source: Source): string[] {
  return [
    ...(resolveSearch(file, source) ? ['web_search'] : []),
    ...(resolveBrowser(file, source).enabled ? ['browser'] : []),
  ];
}
