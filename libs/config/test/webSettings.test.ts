import { expect, test } from 'vitest';
import { load } from './load.js';

const KEY = 'search-key-0123456789';
const SEARX = 'http://127.0.0.1:8888/';
const own = (search: object) => ({ tools: { web: { search } } });
const plugin = (name: string, webSearch: object) => ({ plugins: { entries: { [name]: { config: { webSearch } } } } });
const brave = { provider: 'brave', baseUrl: 'https://api.search.brave.com/', apiKey: KEY };
const tavily = { provider: 'tavily', baseUrl: 'https://api.tavily.com/', apiKey: KEY };
const searxng = { provider: 'searxng', baseUrl: SEARX, apiKey: null };

test.each<[object | string, NodeJS.ProcessEnv, object]>([
  [own({ provider: 'SearXNG', baseUrl: SEARX, requestsPerMinute: 6 }), {}, { ...searxng, requestsPerMinute: 6 }],
  [own({ provider: 'tavily', apiKey: KEY }), { BRAVE_API_KEY: 'another' }, tavily],
  [own({ apiKey: KEY, maxResults: 8 }), {}, { ...brave, maxResults: 8 }],
  [own({ provider: 'searxng', baseUrl: SEARX, apiKey: { source: 'file', id: '/key' } }), {}, searxng],
  [own({ enabled: true }), { SEARXNG_BASE_URL: SEARX }, searxng],
  [own({ provider: 'brave' }), { BRAVE_API_KEY: KEY }, brave],
  [plugin('tavily', { apiKey: KEY }), {}, tavily],
  [plugin('brave', { apiKey: { source: 'env', id: 'MINE' } }), { MINE: KEY }, brave],
  [{ ...own({ provider: 'searxng' }), ...plugin('searxng', { baseUrl: SEARX }) }, {}, searxng],
  [{ ...own({ apiKey: KEY }), ...plugin('tavily', { apiKey: '${UNSET}' }) }, {}, brave],
  ['web: { backend: firecrawl, search_backend: brave-free }', { BRAVE_SEARCH_API_KEY: KEY }, brave],
  ['web: { backend: searxng, search_backend: "" }', { SEARXNG_URL: SEARX }, searxng],
  ['web: { backend: "" }', { TAVILY_API_KEY: KEY }, tavily],
])('%j with %j sets up search', (file, env, expected) => {
  const { tools, warnings, secrets } = load(file, env);
  expect(tools.search).toMatchObject(expected);
  expect(secrets.includes(KEY)).toBe(tools.search?.provider !== 'searxng');
  expect(warnings).toEqual([]);
});

test.each<[object, RegExp]>([
  [own({ provider: 'perplexity' }), /not "perplexity"/],
  [own({ provider: 'tavily' }), /tavily needs an apiKey/],
  [own({ provider: 'searxng', baseUrl: 'localhost:8888' }), /needs an http or https baseUrl/],
  [{ ...own({ apiKey: KEY }), plugins: { deny: ['brave'] } }, /plugin brave is turned off/],
  [{ ...own({ apiKey: KEY }), plugins: { enabled: 'false' } }, /plugin brave is turned off/],
  [own({ apiKey: '${UNSET}' }), /brave needs the environment variable UNSET/],
  [plugin('tavily', { apiKey: KEY, baseUrl: '${UNSET}/v1' }), /tavily needs the environment variable UNSET/],
  [own({ apiKey: { source: 'file', id: '/key' } }), /only from the environment/],
])('%j starts without search, and says why', (file, why) => {
  const { tools, warnings } = load(file);
  expect(tools.search).toBeNull();
  expect(warnings).toEqual([expect.stringMatching(why)]);
});

test("a variable alone turns nothing on, and turning a tool off leaves a caller's own alone", () => {
  expect(load({}, { BRAVE_API_KEY: KEY }).tools.search).toBeNull();
  const turnedOff = { plugins: { entries: { tavily: { enabled: false } } } };
  expect(load(turnedOff, { BRAVE_API_KEY: KEY }).tools.search).toBeNull();
  const { settings } = load({ ...own({ enabled: false, apiKey: '${UNSET}' }), browser: { enabled: false } });
  expect(settings.tools).toMatchObject({ newerTools: [], deny: [] });
});
