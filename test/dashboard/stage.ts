import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from 'vitest';
import { forever, tool, type Answer } from '#test/model';
import { KEY, PROVIDER_KEY, startOffshoot, type Offshoot } from '#test/offshoot';
import type { Json } from '#test/rest';
import { until } from '#test/until';
import { startWebhookSink, type WebhookSink } from '#test/webhookSink';
import { scriptedHarness } from '../features/stage.js';
import { launchBrowser, newPage, shows, startTypist } from './browser.js';
import { startCable, type Cable } from './cable.js';

export const AUDITOR_KEY = 'test-auditor-key-0123456789abcdef';
export const NEWCOMER_KEY = 'test+newcomer/key-0123456789abcdef=';
export const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b id="planted">bold</b>';

/** By the `@tag` in a task. */
export const scripts: Record<string, Answer> = {
  hang: forever,
  fail: ({ all }) => (all.includes('ended early') ? { text: 'Done this time.' } : { status: 400, error: 'Bad luck' }),
  ask: ({ step }) => (step === 0 ? tool('exec', { command: 'rm -rf ./scratch' }) : { text: 'Tidied.' }),
};

export let offshoot: Offshoot;
export let typist: Awaited<ReturnType<typeof startTypist>>;
export let cable: Cable;
/** The channel `hook`. It fails until a test sets another status. */
export const hook = { status: 500 } as { status: number; sink: WebhookSink };
/** Signed in as the operator, through the cable. A new window costs more than most tests, so they share one. */
export let page: Page;

let browser: Browser;
let sessions = 0;
const faults: string[] = [];

const configFor = (baseUrl: string) => ({
  acp: { enabled: true, agents: { scripted: scriptedHarness } },
  approvals: { mode: 'ask' },
  channels: { hook: hook.sink.channel },
  tools: { exec: { unsandboxed: true } },
  agents: { list: [{ id: 'main' }, { id: 'spare', model: { primary: 'locked/out', fallbacks: ['scripted/small'] } }] },
  auth: {
    keys: [
      { key: AUDITOR_KEY, name: 'audit', tenant: 'default', role: 'auditor' },
      { key: NEWCOMER_KEY, name: 'newcomer', tenant: 'fresh', role: 'client' },
    ],
  },
  models: {
    providers: {
      typist: { baseUrl: typist.url, apiKey: 'none', api: 'openai-completions', models: [{ id: 'm' }] },
      locked: { baseUrl, apiKey: PROVIDER_KEY },
      busy: { baseUrl, apiKey: PROVIDER_KEY },
      sighted: {
        baseUrl,
        apiKey: PROVIDER_KEY,
        models: [{ id: 'eye', input: ['text', 'image'], cost: { input: 300, output: 600 } }],
      },
    },
  },
});

const answer: Answer = (call) => {
  if (call.model === 'out') return { status: 401 };
  if (call.model === 'limited') return { status: 429, error: 'Slow down', headers: { 'retry-after': '300' } };
  return scripts[call.who]?.(call) ?? { text: 'All done.' };
};

export function useStage(): void {
  beforeAll(async () => {
    [typist, hook.sink] = await Promise.all([startTypist(), startWebhookSink(() => hook.status)]);
    const subagents = { maxConcurrent: 20, maxSpawnDepth: 2, announceRetry: { attempts: 1 } };
    [browser, offshoot] = await Promise.all([launchBrowser(), startOffshoot({ answer, subagents, config: configFor })]);
    cable = await startCable(offshoot.url);
    page = await newPage(browser, faults);
    await page.goto(`${cable.url}/#key=${KEY}`);
    await page.getByRole('navigation', { name: 'Main' }).waitFor();
  });

  afterEach(async () => {
    cable.mend();
    hook.status = 500;
    if (await page.getByRole('dialog').count()) await page.keyboard.press('Escape');
    expect(faults.splice(0)).toEqual([]);
  });

  afterAll(async () => {
    typist?.close();
    await browser?.close();
    cable?.close();
    await Promise.all([offshoot?.close(), hook.sink?.close()]);
  });
}

/** The page as a stranger finds it: past the cable it has another origin, and so no key. */
export async function openPage(url: string): Promise<Page> {
  onTestFinished(async () => {
    await page.evaluate('sessionStorage.clear(), localStorage.clear()');
    await page.emulateMedia({ colorScheme: 'light' });
    // The home page would go on to a session, in the middle of the next test.
    await page.goto(`${cable.url}/#/approvals`);
  });
  await page.goto(url);
  return page;
}

/** Opens a page other than a session's. */
export async function open(path: string): Promise<Page> {
  await page.goto(`${cable.url}/#/${path}`);
  await shows(page.getByRole('heading', { level: 1 }), new RegExp(`^${/\w+/.exec(path)![0]}$`, 'i'));
  return page;
}

export async function visit(sessionKey: string, { runId = '', view = '' } = {}): Promise<Page> {
  await page.goto(`${cable.url}/#/session?id=${sessionKey}&run=${runId}&view=${view}`);
  await shows(page.getByRole('heading', { level: 1 }), new RegExp(`^${sessionKey.split(':')[2]}$`));
  // On a phone, an open run hides it.
  await page.locator('[aria-label=Connection]', { hasText: 'live' }).waitFor({ state: 'attached' });
  return page;
}

/** A new session, whose runs end with the test. */
export async function session(options: object = {}): Promise<string> {
  const key = await offshoot.session({ name: `s${++sessions}`, ...options });
  onTestFinished(async () => void (await offshoot.post(`/v1/sessions/${key}/stop`)));
  return key;
}

export const eventsOf = async (key: string, type: string): Promise<Json[]> =>
  (await offshoot.events(key)).filter((event) => event.type === type);

export const happened = (key: string, type: string, times = 1): Promise<true> =>
  until(`${times} ${type}`, async () => (await eventsOf(key, type)).length >= times);
