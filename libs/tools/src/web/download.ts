import { MIMEType } from 'node:util';
import { Agent, fetch, type Response } from 'undici';
import { guardedConnector } from './addressGuard.js';

const MAX_BYTES = 2 * 2 ** 20;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)$|\/(javascript|x-ndjson|x-yaml|x-sh|toml)$/;
const HEADERS = { 'user-agent': 'Offshoot', accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5' };

export interface Download {
  /** After redirects. */
  url: string;
  text: string;
  isHtml: boolean;
  isCut: boolean;
}

export async function download(
  address: string,
  mayConnect: (address: string) => boolean,
  signal: AbortSignal,
): Promise<Download> {
  // Not shared: a kept-alive socket would skip the guard of the next caller.
  const dispatcher = new Agent({ connect: guardedConnector(mayConnect) });
  try {
    let url = webUrl(address);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await fetch(url, { dispatcher, signal, redirect: 'manual', headers: HEADERS });
      const location = REDIRECTS.includes(response.status) && response.headers.get('location');
      if (!location) return await read(response);
      await response.body?.cancel();
      url = webUrl(location, url.href);
    }
    throw new Error(`more than ${MAX_REDIRECTS} redirects`);
  } finally {
    await dispatcher.destroy();
  }
}

function webUrl(address: string, base?: string): URL {
  const url = URL.parse(address, base);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new Error('only http and https URLs can be fetched');
  if (url.username || url.password) throw new Error('a URL may not hold a user name or password');
  return url;
}

async function read(response: Response): Promise<Download> {
  if (!response.ok) throw new Error(`HTTP ${response.status} ${response.statusText}`.trim());
  const type = new MIMEType(response.headers.get('content-type')?.split(',')[0] ?? 'text/plain');
  if (!TEXT_TYPE.test(type.essence)) throw new Error(`the content is ${type.essence}, not text`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // These bytes are already decompressed, so the limit holds for a small archive of a huge page too.
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_BYTES) break;
  }
  const decoder = new TextDecoder(type.params.get('charset') ?? undefined);
  const text = decoder.decode(Buffer.concat(chunks, Math.min(bytes, MAX_BYTES)));
  return { url: response.url, text, isHtml: type.subtype.includes('html'), isCut: bytes > MAX_BYTES };
}
