import tls from 'node:tls';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addressRules, isPublicAddress } from '#tools/web/addressRules';
import { download } from '#tools/web/download';
import { fetchPage } from '#tools/web/fetchPage';
import { needs } from '#test/programs';
import { fakeDns, selfSigned, serve, serveTunnel } from './support/peers.js';

const signal = new AbortController().signal;
const under = (allowPrivateNetwork: boolean, useTrustedEnvProxy = false) => ({
  rules: addressRules({ allowPrivateNetwork, useTrustedEnvProxy }),
  signal,
});
const allowed = under(true);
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
    await expect(fetchPage(`http://${host}:${port}`, under(false))).rejects.toThrow(/private address/);
  }
  expect(connected).not.toHaveBeenCalled();
});

test('the guard judges each redirect', async () => {
  const reached = vi.fn();
  const inner = await serve(reached);
  const outer = await serve((_, response) => response.writeHead(302, { location: inner.url }).end());
  const onlyFirstHop = vi.fn(() => false).mockReturnValueOnce(true);
  await expect(download(outer.url, { ...allowed.rules, mayConnect: onlyFirstHop }, signal)).rejects.toHaveProperty(
    'cause.message',
    expect.stringMatching(/private/),
  );
  expect(reached).not.toHaveBeenCalled();
});

test('connects to the address that it judged, whatever DNS says next', async () => {
  const { port } = await serve((_, response) => response.end('first answer'), '127.0.0.2');
  fakeDns({ 'rebind.test': vi.fn(() => '127.0.0.1').mockReturnValueOnce('127.0.0.2') });
  const options = { signal, rules: { ...allowed.rules, mayConnect: (address: string) => address === '127.0.0.2' } };
  expect((await fetchPage(`http://rebind.test:${port}`, options)).text).toBe('first answer');
  await expect(fetchPage(`http://rebind.test:${port}`, options)).rejects.toThrow(/private address/);
});

test.runIf(needs('openssl'))('over HTTPS it follows redirects, unpacks, and checks the certificate', async () => {
  const certificate = selfSigned('site.test');
  const packers = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
  const secure = await serve(
    (request, response) => {
      const encoding = request.url?.slice(1) as keyof typeof packers;
      response.writeHead(200, { 'content-encoding': encoding }).end(packers[encoding](`packed with ${encoding}`));
    },
    '127.0.0.1',
    certificate,
  );
  const site = `https://site.test:${secure.port}`;
  const plain = await serve((request, response) => response.writeHead(301, { location: site + request.url }).end());
  fakeDns({ 'site.test': () => '127.0.0.1', 'other.test': () => '127.0.0.1' });
  await expect(fetchPage(`${site}/gzip`, allowed)).rejects.toThrow(/self.signed certificate/);

  const { connect } = tls;
  const trusting = vi
    .spyOn(tls, 'connect')
    .mockImplementation((options) => connect({ ...(options as unknown as object), ca: certificate.cert }));
  onTestFinished(() => trusting.mockRestore());
  for (const encoding of Object.keys(packers)) {
    expect((await fetchPage(`${plain.url}/${encoding}`, allowed)).text).toBe(`packed with ${encoding}`);
  }
  await expect(fetchPage(`https://other.test:${secure.port}/gzip`, allowed)).rejects.toThrow(
    /does not match certificate/,
  );
  await expect(fetchPage(`${site}/gzip`, under(false))).rejects.toThrow(/private address/);

  const asked = await serveTunnel(secure.port);
  expect((await fetchPage('https://site.test/br', under(true, true))).text).toBe('packed with br');
  expect(asked).toMatchObject([{ target: 'site.test:443' }]);
});

test('uses a proxy only when told to trust it, and keeps private addresses from it', async () => {
  const { port } = await serve((_, response) => response.end('page'));
  const asked = await serveTunnel(port);
  fakeDns({ 'inside.test': () => '127.0.0.1' });
  await expect(fetchPage('http://outside.test', under(false))).rejects.toThrow(/ENOTFOUND/);
  for (const host of ['inside.test', '127.0.0.1']) {
    await expect(fetchPage(`http://${host}:${port}`, under(false, true))).rejects.toThrow(/private address/);
  }
  vi.stubEnv('no_proxy', 'inside.test');
  expect((await fetchPage(`http://inside.test:${port}`, under(true, true))).text).toBe('page');
  expect(asked).toEqual([]);
  expect((await fetchPage('http://outside.test', under(false, true))).text).toBe('page');
  expect(asked).toEqual([{ target: 'outside.test:80', authorization: `Basic ${btoa('me:p@ss')}` }]);
});

test('turns HTML into text with absolute links', async () => {
  const url = await page(
    'text/html',
    `<head><title>Title</title><style>p{}</style></head><body><nav>menu</nav><h1>Caf&eacute;</h1><script>run()</script>
     <p>See <a href="next">more</a>.</p><table><tr><td>a</td><td>b</td></tr></table></body>`,
  );
  expect((await fetchPage(url, allowed)).text.split(/\n+/)).toEqual([
    'Title',
    'Café',
    `See more [${url}/next].`,
    'a | b |',
  ]);
  expect((await fetchPage(await page('text/html', '<title>Bare</title><p>page'), allowed)).text).toMatch(
    /^Bare\s+page$/,
  );
});

test("resolves links against a page's base", async () => {
  const url = await page('text/html', '<head><base href="/v2/"><base href="/v1/"></head><body><a href="next">more</a>');
  expect((await fetchPage(url, allowed)).text).toBe(`more [${url}/v2/next]`);
});

test.each([
  '<title>Title</title><body><p>one</body><p>two',
  '<html hidden><title>Title</title><body hidden><p>one</body><p>two',
  '<title>Title</title><script>frame.srcdoc = "<body>"</script><p>one<p>two',
  '<!doctype html><html><head><title>Title</title></head><p>one</p><body><p>two</body></html>',
])('keeps the text that a browser would move into the body: %s', async (html) => {
  expect((await fetchPage(await page('text/html', html), allowed)).text).toBe('Title\n\none\n\ntwo');
});

test.each(['', 'text', '; charset=utf-8'])('takes the malformed content type %j for none', async (type) => {
  expect((await fetchPage(await page(type, 'words'), allowed)).text).toBe('words');
});

test.each(['utf8', 'latin1'] as const)('follows a redirect whose address is in %s', async (encoding) => {
  const location = Buffer.from('/café', encoding).toString('latin1');
  const { url } = await serve((request, response) =>
    request.url === '/' ? response.writeHead(302, { location }).end() : response.end(request.url),
  );
  expect((await fetchPage(url, allowed)).text).toBe('/caf%C3%A9');
});

test('follows the declared charset and bounds what it reads', async () => {
  expect((await fetchPage(await page('text/plain; charset=ISO-8859-1', Buffer.from([0xe9])), allowed)).text).toBe('é');
  const western = await page('text/plain; charset=windows-1252', Buffer.from([0x93, 0x80, 0x35, 0x94]));
  expect((await fetchPage(western, allowed)).text).toBe('“€5”');
  const packed = await page('text/plain', gzipSync(Buffer.alloc(2e7, 'x')), { 'content-encoding': 'gzip' });
  expect((await fetchPage(packed, { ...allowed, maxChars: 5 })).text).toMatch(/^xxxxx\n\[cut/);
  expect(await download(packed, allowed.rules, signal)).toHaveProperty('text.length', 2 * 2 ** 20);
  const shiftJis = Buffer.concat([Buffer.from('<meta charset="Shift_JIS"><p>'), Buffer.from([0x93, 0xfa, 0x96, 0x7b])]);
  expect((await fetchPage(await page('text/html', shiftJis), allowed)).text).toBe('日本');
});

test.each([
  ['text/plain; charset=utf8mb4', Buffer.from('café')],
  ['text/plain; charset=""', Buffer.from('café')],
  ['text/html; charset=none', Buffer.from('<meta charset=latin1>café', 'latin1')],
  ['text/html', Buffer.from('<meta charset=none>café')],
  ['text/html', Buffer.from('<meta charset=utf-16>café')],
  ['text/plain; charset=latin1', Buffer.from('\uFEFFcafé')],
  ['text/plain', Buffer.from('\uFEFFcafé', 'utf16le')],
  ['text/html; charset=utf-8', Buffer.from('\uFEFF<p>café', 'utf16le').swap16()],
])('a BOM wins over a label, and one that cannot be right is passed over: %s, case %#', async (type, body) => {
  expect((await fetchPage(await page(type, body), allowed)).text).toBe('café');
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

test('text that quotes a meta tag is not decoded by it', async () => {
  const text = '<meta charset=latin1> café';
  expect((await fetchPage(await page('text/plain', Buffer.from(text)), allowed)).text).toBe(text);
});
