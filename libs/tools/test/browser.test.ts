import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { needs } from '#test/programs';
import { References } from '#tools/browser/references';
import { RunBrowser } from '#tools/browser/runBrowser';
import { fakeDns, serve, serveTunnel } from './support/peers.js';
import { BROWSER, eventually, openToolbox, type Setup } from './support/toolbox.js';

const signal = new AbortController().signal;

const refOf = (snapshot: string, element: string) =>
  /\[ref=(\w+)\]/.exec(snapshot.split('\n').find((line) => line.includes(element)) ?? '')?.[1];

const servePages = (pages: Record<string, string>, host?: string) =>
  serve(({ url = '' }, response) => {
    const [path = '', query = ''] = url.split('?');
    if (path === '/redirect') return void response.writeHead(302, { location: query }).end();
    const type = path.endsWith('.js') ? 'text/javascript' : 'text/html; charset=utf-8';
    response.writeHead(path in pages ? 200 : 404, { 'content-type': type }).end(pages[path] ?? 'Not here');
  }, host);

function openBrowser(setup: Setup = {}) {
  const opened = openToolbox({ ...setup, tools: { allowPrivateNetwork: true, ...setup.tools } });
  return {
    ...opened,
    act: async (action: string, rest = {}) => (await opened.call('browser', { action, ...rest })).text,
  };
}

test('each snapshot gets references of its own, and text that looks like one stays text', () => {
  const references = new References();
  const snapshot = '- link "a \\" [ref=e9]" [active] [ref=f1e2] [cursor=pointer]: see [ref=e8]\n- text: b [ref=e7]';
  const first = references.renumber(snapshot);
  const ref = /\[active\] \[ref=(\w+)\]/.exec(first)![1]!;
  expect(first).toBe(snapshot.replace('f1e2', ref));
  expect(references.selectorOf(ref)).toBe('aria-ref=f1e2');
  references.renumber(snapshot);
  expect(references.selectorOf(ref)).toBeUndefined();
});

test('says why there is no page, without starting anything', async () => {
  const url = 'http://127.0.0.1';
  expect(await openBrowser().act('click', { ref: 'e1' })).toMatch(/No page is open/);
  expect(await openBrowser({ backend: 'bubblewrap' }).act('navigate', { url })).toMatch(/sandbox without network/);
  const missing = openBrowser({ tools: { browser: { ...BROWSER, executablePath: '/missing', maxConcurrent: 1 } } });
  // Twice: a failed start gives its slot back.
  for (let attempt = 0; attempt < 2; attempt++)
    expect(await missing.act('navigate', { url })).toMatch(/executablePath does not exist/);
});

describe.runIf(needs('chromium'))('in Chromium', { timeout: 180_000 }, () => {
  test('a run fills in a form, follows links and tabs, reads and takes a picture', async () => {
    const { url } = await servePages({
      '/': `<title>Start</title><h1 id=top></h1><script>fetch('/late').then((r) => r.text()).then((t) => document.querySelector('h1').textContent = t)</script>
        <form action=/sent><input name=q aria-label=Query><select name=size aria-label=Size><option>small<option value=l>large</select></form>
        <a href=/long target=_blank>More</a><iframe srcdoc="<button onclick='this.textContent=42'>Framed</button>"></iframe>
        <button onclick="alert('Hello'); this.textContent = 'Answer ' + confirm('Sure?')">Answer</button>`,
      '/late': 'written by script',
      '/sent': '<script>document.write(decodeURIComponent(location.search))</script>',
      '/long': `<body onscroll="document.title = 'scrolled'">${'<p>forty characters of text on each line. '.repeat(600)}<p>The end`,
    });
    const { act, call, folder } = openBrowser();
    /** A new tab or a scroll may take longer to show than the moment that an action waits. */
    async function expectEffect(seen: string, effect: RegExp): Promise<void> {
      await eventually(async () => {
        if (!effect.test(seen)) seen += await act('snapshot');
        expect(seen).toMatch(effect);
      });
    }
    const first = await act('navigate', { url });
    expect(first).toMatch(/untrusted[^]*Title: "Start"[^]*heading "written by script"/);

    let page = await act('click', { ref: refOf(first, 'button "Answer') });
    expect(page).toMatch(/alert dialog "Hello" was accepted[^]*confirm dialog "Sure\?" was dismissed[^]*Answer false/);
    expect(await act('click', { ref: refOf(first, 'button "Answer') })).toMatch(
      /not a reference of the latest snapshot/,
    );
    page = await act('click', { ref: refOf(page, 'button "Answer'), acceptDialog: true });
    expect(page).toContain('Answer true');
    page = await act('click', { ref: refOf(page, 'Framed') });
    expect(page).toContain('button "42"');

    page = await act('select', { ref: refOf(page, 'combobox "Size"'), values: ['large'] });
    page = await act('type', { ref: refOf(page, 'textbox "Query"'), text: '満潮', submit: true });
    expect(page).toContain('?q=満潮&size=l');
    page = await act('back');
    page = await act('click', { ref: refOf(page, 'link "More"') });
    await expectEffect(page, /new tab[^]*\/long[^]*Continue with action snapshot and offset \d+/);
    await expectEffect(await act('scroll'), /Title: "scrolled"/);
    const offset = Number(/offset (\d+)/.exec(await act('read'))?.[1]);
    expect(await act('read', { offset })).toMatch(/The end\n```$/);
    expect(await act('back')).toContain('Title: "Start"');

    const { text, images, filesTouched } = await call('browser', { action: 'screenshot' });
    expect(text).toContain(filesTouched![0]);
    expect(images).toMatchObject([{ mediaType: 'image/png', bytes: readFileSync(join(folder, filesTouched![0]!)) }]);
    expect(images![0]!.bytes.toString('latin1', 1, 4)).toBe('PNG');

    expect(await act('navigate', { url: `${url}/gone` })).toMatch(/HTTP 404[^]*Not here/);
    expect(await act('navigate', { url: `file://${folder}` })).toMatch(/only http and https/);
    expect(await act('click')).toMatch(/it needs ref/);
  });

  test('reads a document that is not HTML', async () => {
    const { url } = await serve((_, response) =>
      response
        .writeHead(200, { 'content-type': 'image/svg+xml' })
        .end('<svg xmlns="http://www.w3.org/2000/svg"><text y="20">High tide</text></svg>'),
    );
    const { act } = openBrowser();
    await act('navigate', { url });
    expect(await act('read')).toContain('High tide');
  });

  test('no request of a page reaches an address that the rules refuse', async () => {
    // 127.0.0.2 stands for the public internet, and 127.0.0.1 for the private network.
    const inner = await serve((_, response) => response.end('private'));
    const stun = createSocket('udp4').bind(0, '127.0.0.1');
    onTestFinished(() => void stun.close());
    await once(stun, 'listening');
    const reached = vi.fn();
    inner.server.on('connection', reached);
    stun.on('message', reached);
    const attempt = (target: string) =>
      `fetch('${target}', { mode: 'no-cors' }).then(() => 'reached', () => 'refused')`;
    const outer = await servePages(
      {
        '/': `<img src=${inner.url}/image><iframe src=${inner.url}/frame></iframe><link rel=prefetch href=${inner.url}/prefetch>
          <script type=module>
            const answer = (target, event) => new Promise((resolve) => target.addEventListener(event, (e) => resolve(e.data ?? 'refused')));
            navigator.sendBeacon('${inner.url}/beacon');
            const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${stun.address().port}' }] });
            peer.createDataChannel('x');
            const gathered = new Promise((resolve) => peer.onicecandidate = ({ candidate }) => resolve(candidate ? 'reached' : 'refused'));
            await peer.setLocalDescription();
            navigator.serviceWorker.startMessages();
            const outcomes = await Promise.all([
              ${attempt(inner.url)}, ${attempt(`http://localhost:${inner.port}`)}, ${attempt(`/redirect?${inner.url}`)},
              answer(new WebSocket('ws://127.0.0.1:${inner.port}'), 'error'),
              answer(new Worker('/worker.js'), 'message'),
              navigator.serviceWorker.register('/service.js').then(() => answer(navigator.serviceWorker, 'message')),
              gathered,
            ]);
            document.title = outcomes.join();
          </script>`,
        '/worker.js': `${attempt(inner.url)}.then(postMessage)`,
        '/service.js': `onactivate = (e) => e.waitUntil(${attempt(inner.url)}.then(async (outcome) =>
          (await clients.matchAll({ includeUncontrolled: true })).forEach((client) => client.postMessage(outcome))))`,
      },
      '127.0.0.2',
    );
    let rebinding = '127.0.0.2';
    fakeDns({ localhost: () => '127.0.0.1', 'rebind.test': () => rebinding });
    const rules = { mayConnect: (address: string) => address === '127.0.0.2', proxyFor: () => null };
    const browser = new RunBrowser(BROWSER, pLimit(1));
    onTestFinished(() => browser.close());
    const go = async (url: string) => (await browser.perform({ action: 'navigate', url }, rules, signal)).text;

    await go(outer.url);
    await eventually(async () =>
      expect((await browser.perform({ action: 'read' }, rules, signal)).text).toContain(
        `"${Array(7).fill('refused').join()}"`,
      ),
    );
    await expect(go(`${outer.url}/redirect?${inner.url}`)).rejects.toThrow(/127\.0\.0\.1 is a private address/);
    await expect(go(`http://[::ffff:127.0.0.1]:${inner.port}`)).rejects.toThrow(/private address/);
    expect(await go(`http://rebind.test:${outer.port}/gone`)).toContain('Not here');
    rebinding = '127.0.0.1';
    await expect(go(`http://rebind.test:${inner.port}`)).rejects.toThrow(/rebind\.test is a private address/);
    expect(reached).not.toHaveBeenCalled();
  });

  test('goes through a proxy that is trusted', async () => {
    const asked = await serveTunnel((await servePages({ '/': 'Far away' })).port);
    fakeDns({});
    const { act } = openBrowser({ tools: { allowPrivateNetwork: false, useTrustedEnvProxy: true } });
    expect(await act('navigate', { url: 'http://outside.test' })).toContain('Far away');
    // Nothing of Chromium's own went this way.
    expect(new Set(asked.map(({ target }) => target))).toEqual(new Set(['outside.test:80']));
  });

  test('runs take turns and share no cookies, and stopping one ends a page that hangs', async () => {
    const stop = new AbortController();
    const seen: string[] = [];
    const { url } = await serve((request, response) => {
      if (request.url === '/hanging') stop.abort();
      if (request.url?.startsWith('/run')) seen.push(`${request.url} ${request.headers.cookie ?? 'no cookie'}`);
      const script =
        request.url === '/run1-again'
          ? 'const x = new XMLHttpRequest(); x.open("GET", "/hanging", false); x.send(); for (;;);'
          : '';
      response.writeHead(200, { 'content-type': 'text/html', 'set-cookie': 'id=1' }).end(`<script>${script}</script>`);
    });
    const { act, call, host, options } = openBrowser({ tools: { browser: { ...BROWSER, maxConcurrent: 1 } } });
    const second = host.open(options);
    onTestFinished(() => second.close());
    await act('navigate', { url: `${url}/run1` });
    const waiting = second.call('browser', { action: 'navigate', url: `${url}/run2` }, { signal, onProgress() {} });
    const stopped = await call('browser', { action: 'navigate', url: `${url}/run1-again` }, stop.signal);
    expect(stopped.text).toMatch(/was stopped[^]*pages are gone/);
    expect((await waiting).isError).toBe(false);
    expect(seen).toEqual(['/run1 no cookie', '/run1-again id=1', '/run2 no cookie']);
    expect(await act('snapshot')).toMatch(/No page is open/);
  });
});
