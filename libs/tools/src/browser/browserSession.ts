import { once } from 'node:events';
import type { Locator, Page } from 'playwright-core';
import type { BrowserConfig } from '#config/config';
import { quote, shorten } from '#domain/text/quote';
import { webUrl, type AddressRules } from '../web/addressRules.js';
import { untrusted } from '../web/untrusted.js';
import type { BrowserInput } from './browserInput.js';
import { launchChromium } from './launchChromium.js';
import { References } from './references.js';
import { startSocksProxy } from './socksProxy.js';
import { Tabs } from './tabs.js';

const VIEWPORT = { width: 1280, height: 800 };
const ACTION_TIMEOUT_MS = 15_000;
const NAVIGATION_TIMEOUT_MS = 30_000;
const MAX_CHARS = 20_000;
const MAX_NOTES = 10;

export interface Observation {
  text: string;
  /** A PNG. */
  screenshot?: Buffer;
}

/** One running Chromium, and what a run does in it. */
export class BrowserSession {
  private readonly references = new References();
  private snapshot = '';

  private constructor(
    private readonly tabs: Tabs,
    /** What happened beside the action: dialogs, new tabs, refused connections. */
    private readonly notes: Set<string>,
    /** Resolves once the browser and its files are gone. */
    readonly gone: Promise<void>,
  ) {}

  /** Aborting `lifetime` kills the browser, and a browser that dies aborts it. */
  static async start(config: BrowserConfig, rules: AddressRules, lifetime: AbortController): Promise<BrowserSession> {
    const { signal } = lifetime;
    const notes = new Set<string>();
    const note = (text: string): void => {
      notes.add(notes.size < MAX_NOTES || notes.has(text) ? text : 'More happened than is listed here.');
    };
    const chromium = await launchChromium(config);
    try {
      chromium.browser.on('disconnected', () => lifetime.abort());
      const onFailure = (host: string, cause: string): void => note(`No connection to ${host}: ${cause}.`);
      const server = await startSocksProxy({ rules, signal, onFailure });
      // Unless told otherwise, Chromium takes loopback and link-local addresses past any proxy.
      const proxy = { server, bypass: '<-loopback>' };
      const context = await chromium.browser.newContext({ proxy, viewport: VIEWPORT, acceptDownloads: false });
      context.setDefaultTimeout(ACTION_TIMEOUT_MS);
      context.setDefaultNavigationTimeout(NAVIGATION_TIMEOUT_MS);
      signal.throwIfAborted();
      const gone = once(signal, 'abort').then(() => chromium.kill());
      return new BrowserSession(new Tabs(context, note), notes, gone);
    } catch (error) {
      await chromium.kill();
      throw error;
    }
  }

  async perform(input: BrowserInput): Promise<Observation> {
    const { action, offset = 0 } = input;
    if (action === 'read') {
      const text = await visibleText(await this.elementOrPage(input));
      return { text: await this.describe('text', text, offset, action) };
    }
    if (action === 'screenshot') {
      const screenshot = await (input.ref ? await this.element(input) : this.page).screenshot();
      return { text: await this.describe('address', '', 0, action), screenshot };
    }
    // The rest of a long snapshot keeps the references of its start.
    if (action !== 'snapshot' || offset === 0) {
      await this.act(input);
      this.snapshot = this.references.renumber(
        await this.page.ariaSnapshot({ mode: 'ai', timeout: NAVIGATION_TIMEOUT_MS }),
      );
    }
    return { text: await this.describe('snapshot', this.snapshot, action === 'snapshot' ? offset : 0, 'snapshot') };
  }

  takeNotes(): string[] {
    const notes = [...this.notes];
    this.notes.clear();
    return notes;
  }

  private async act(input: BrowserInput): Promise<void> {
    this.tabs.acceptsDialogs = input.acceptDialog ?? false;
    try {
      await this.dispatch(input);
      await this.tabs.settle();
    } finally {
      this.tabs.acceptsDialogs = false;
    }
  }

  private async dispatch(input: BrowserInput): Promise<unknown> {
    switch (input.action) {
      case 'navigate':
        return this.tabs.navigate(webUrl(required(input, 'url')));
      case 'click':
        return (await this.element(input)).click();
      case 'type': {
        const field = await this.element(input);
        await field.fill(input.text ?? '');
        return input.submit && field.press('Enter');
      }
      case 'select':
        return (await this.element(input)).selectOption(required(input, 'values'));
      case 'press':
        return (input.ref ? await this.element(input) : this.page.keyboard).press(required(input, 'key'));
      case 'scroll':
        if (input.ref) return (await this.element(input)).scrollIntoViewIfNeeded();
        await this.page.mouse.move(VIEWPORT.width / 2, VIEWPORT.height / 2);
        return this.page.mouse.wheel(0, VIEWPORT.height * (input.direction === 'up' ? -0.9 : 0.9));
      case 'back':
        return this.tabs.back(this.page);
      default:
        return undefined;
    }
  }

  private get page(): Page {
    const { current } = this.tabs;
    if (!current) throw new Error('no page is open, so start with navigate');
    return current;
  }

  private async element(input: BrowserInput): Promise<Locator> {
    const ref = required(input, 'ref');
    const selector = this.references.selectorOf(ref);
    if (!selector)
      throw new Error(
        `${quote(ref)} is not a reference of the latest snapshot. Use one that is, or take a new snapshot`,
      );
    const element = this.page.locator(selector);
    if (await element.count().catch(() => 0)) return element;
    throw new Error(`${ref} is no longer on the page. Take a new snapshot`);
  }

  private async elementOrPage(input: BrowserInput): Promise<Locator> {
    return input.ref ? this.element(input) : this.page.locator(':root');
  }

  private async describe(what: string, content: string, offset: number, action: string): Promise<string> {
    if (offset > content.length) throw new Error(`offset ${offset} is past the end, which is ${content.length}`);
    let end = Math.min(offset + MAX_CHARS, content.length);
    const lineEnd = content.lastIndexOf('\n', end) + 1;
    if (end < content.length && lineEnd > offset) end = lineEnd;
    const heading = `URL: ${shorten(this.page.url(), 2000)}\nTitle: ${quote(await this.page.title(), 200)}`;
    const shown = untrusted(`The page's ${what}`, `${heading}\n\n${content.slice(offset, end).toWellFormed()}`.trim());
    if (end === content.length) return shown;
    return `${shown}\n[Cut at ${end} of ${content.length} characters. Continue with action ${action} and offset ${end}.]`;
  }
}

/** SVG and XML elements have no `innerText`. */
async function visibleText(element: Locator): Promise<string> {
  try {
    return await element.innerText();
  } catch (error) {
    if (!(error as Error).message.includes('not an HTMLElement')) throw error;
    return (await element.textContent()) ?? '';
  }
}

function required<Name extends keyof BrowserInput>(input: BrowserInput, name: Name): NonNullable<BrowserInput[Name]> {
  const value = input[name];
  if (value === undefined) throw new Error(`it needs ${name}`);
  return value;
}
