import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isPublicAddress } from '#tools/web/addressGuard';
import { download } from '#tools/web/download';
import { fetchPage } from '#tools/web/fetchPage';
import { serve } from './support/peers.js';

const signal = new AbortController().signal;
const allowed = { allowPrivateNetwork: true, signal };
const page = async (type: string, body: string | Buffer, headers = {}) =>
  (await serve((_, response) => response.writeHead(200, { 'content-type': type, ...headers }).end(body))).url;

test('tells public addresses from all others', () => {
  const open = ['8.8.8.8', '172.32.0.1', '2606:4700::1111', '::ffff:8.8.8.8', '64:ff9b::808:808'];
  const closed = `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1:: name`;
  expect([...open, ...closed.split(/\s+/)].filter(isPublicAddress)).toEqual(open);
});

test('never connects to a private address, however it is spelt', async () => {
  const { server, port } = await serve((_, response) => response.end('private'));
  const connected = vi.fn();
  server.on('connection', connected);
  for (const host of ['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]']) {
    await expect(fetchPage(`http://${host}:${port}`, { allowPrivateNetwork: false, signal })).rejects.toThrow(
      /private address/,
    );
  }
  expect(connected).not.toHaveBeenCalled();
});

test('the guard judges each redirect', async () => {
  const reached = vi.fn();
  const inner = await serve(reached);
  const outer = await serve((_, response) => response.writeHead(302, { location: inner.url }).end());
  const onlyFirstHop = vi.fn(() => false).mockReturnValueOnce(true);
  await expect(download(outer.url, onlyFirstHop, signal)).rejects.toHaveProperty(
    'cause.message',
    expect.stringMatching(/private/),
  );
  expect(reached).not.toHaveBeenCalled();
});

test('turns HTML into text with absolute links', async () => {
  const url = await page(
    'text/html',
    `<head><title>Title</title><style>p{}</style></head><body><nav>menu</nav><h1>Caf&eacute;</h1><script>run()</script>
     <p>See <a href="next">more</a>.</p><table><tr><td>a</td><td>b</td></tr></table></body>`,
  );
  expect((await fetchPage(url, allowed)).split(/\n+/)).toEqual(['Title', 'Café', `See more [${url}/next].`, 'a | b |']);
  expect(await fetchPage(await page('text/html', '<title>Bare</title><p>page'), allowed)).toMatch(/^Bare\s+page$/);
});

test('follows the declared charset and bounds what it reads', async () => {
  expect(await fetchPage(await page('text/plain; charset=ISO-8859-1', Buffer.from([0xe9])), allowed)).toBe('é');
  const packed = await page('text/plain', gzipSync(Buffer.alloc(2e7, 'x')), { 'content-encoding': 'gzip' });
  expect(await fetchPage(packed, { ...allowed, maxChars: 5 })).toMatch(/^xxxxx\n\[cut/);
  expect((await download(packed, () => true, signal)).text).toHaveLength(2 * 2 ** 20);
});

test('names the cause of a failure', async () => {
  const { url } = await serve((request, response) => {
    const location = { '/loop': '/loop', '/data': 'data:text/plain,x' }[request.url ?? ''];
    response.writeHead(location ? 302 : 404, location ? { location } : {}).end();
  });
  await expect(fetchPage(url, allowed)).rejects.toThrow(/HTTP 404/);
  await expect(fetchPage(`${url}/loop`, allowed)).rejects.toThrow(/more than 5 redirects/);
  await expect(fetchPage(`${url}/data`, allowed)).rejects.toThrow(/only http and https/);
  await expect(fetchPage('no url', allowed)).rejects.toThrow(/only http and https/);
  await expect(fetchPage(await page('image/png', 'x'), allowed)).rejects.toThrow(/image\/png, not text/);
});

test('gives up on a server that never finishes', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const { url } = await serve((_, response) => response.write('x', () => vi.advanceTimersByTime(30_000)));
  await expect(fetchPage(url, allowed)).rejects.toThrow(/over 30 s/);
});
