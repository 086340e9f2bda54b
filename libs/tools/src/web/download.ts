import { isUtf8 } from 'node:buffer';
import { MIMEType } from 'node:util';
import { decodeBuffer } from 'encoding-sniffer';
import { Agent, buildConnector, fetch, type Response } from 'undici';
import { isPdf } from '../pdf/readPdf.js';
import { webUrl, type AddressRules } from './addressRules.js';
import { openConnection } from './openConnection.js';
import { readBody } from './readBody.js';

const MAX_TEXT_BYTES = 2 * 2 ** 20;
const MAX_PDF_MIB = 25;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)$|\/(javascript|x-ndjson|x-yaml|x-sh|toml)$/;
/** File servers often call a PDF an octet stream. */
const PDF_TYPE = /\/((x-)?pdf|octet-stream)$/;
const BOM_BYTES = 3;
const HEADERS = { 'user-agent': 'Offshoot', accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5' };

export type Download =
  | { kind: 'pdf'; bytes: Buffer }
  /** `url` is the one after redirects. */
  | { kind: 'html' | 'text'; url: string; text: string; isCut: boolean };

export async function download(address: string, rules: AddressRules, signal: AbortSignal): Promise<Download> {
  // Not shared: a kept-alive socket would skip the rules of the next caller.
  const dispatcher = new Agent({ connect: connectorUnder(rules, signal) });
  try {
    let url = webUrl(address);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await fetch(url, { dispatcher, signal, redirect: 'manual', headers: HEADERS });
      const location = REDIRECTS.includes(response.status) && response.headers.get('location');
      if (!location) return await read(response);
      await response.body?.cancel();
      // Headers are read as Latin-1, and most servers write this one in UTF-8.
      const bytes = Buffer.from(location, 'latin1');
      url = webUrl(isUtf8(bytes) ? bytes.toString() : location, url.href);
    }
    throw new Error(`more than ${MAX_REDIRECTS} redirects`);
  } finally {
    await dispatcher.destroy();
  }
}

function connectorUnder(rules: AddressRules, signal: AbortSignal): buildConnector.connector {
  const startTls = buildConnector({});
  return (options, done) => {
    openConnection(new URL(`${options.protocol}//${options.host}`), rules, signal).then(
      (socket) =>
        options.protocol === 'https:' ? startTls({ ...options, httpSocket: socket }, done) : done(null, socket),
      (error: Error) => done(error, null),
    );
  };
}

async function read(response: Response): Promise<Download> {
  if (!response.ok) throw new Error(`HTTP ${response.status} ${response.statusText}`.trim());
  const type = contentType(response);
  if (PDF_TYPE.test(type.essence)) return downloadPdf(response, type);
  if (!TEXT_TYPE.test(type.essence)) throw new Error(`the content is ${type.essence}, not text or a PDF`);
  const { bytes, isCut } = await readBody(response, MAX_TEXT_BYTES);
  if (isPdf(bytes) && !isCut) return { kind: 'pdf', bytes };
  const kind = type.subtype.includes('html') ? 'html' : 'text';
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: type.params.get('charset') ?? undefined,
    defaultEncoding: 'utf-8',
    // Other text may quote a meta tag, so only its BOM counts.
    ...(kind === 'text' && { maxBytes: BOM_BYTES }),
  });
  return { kind, url: response.url, text, isCut };
}

/** One that is missing or malformed counts as plain text. */
function contentType({ headers }: Response): MIMEType {
  try {
    return new MIMEType(headers.get('content-type')?.split(',')[0] ?? '');
  } catch {
    return new MIMEType('text/plain');
  }
}

async function downloadPdf(response: Response, type: MIMEType): Promise<Download> {
  const maxBytes = MAX_PDF_MIB * 2 ** 20;
  const tooLarge = new Error(`the file is larger than ${MAX_PDF_MIB} MiB`);
  if (Number(response.headers.get('content-length')) > maxBytes) throw tooLarge;
  const { bytes, isCut } = await readBody(response, maxBytes);
  if (!type.subtype.endsWith('pdf') && !isPdf(bytes))
    throw new Error(`the content is ${type.essence}, not text or a PDF`);
  if (isCut) throw tooLarge;
  return { kind: 'pdf', bytes };
}
