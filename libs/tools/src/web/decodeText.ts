import { TextDecoder } from 'node:util';

const META_CHARSET = /<meta[^>]+charset\s*=\s*["']?([\w-]+)/i;
const UNICODE = ['utf-8', 'utf-16le', 'utf-16be'];

/** Decodes as a browser does: by the BOM, else the header's charset, else a `meta` tag's, else as UTF-8. */
export function decodeText(bytes: Buffer, charset: string | null, isHtml: boolean): string {
  const start = bytes.subarray(0, 1024);
  const byBom = UNICODE.find((name) => new TextDecoder(name, { ignoreBOM: true }).decode(start).startsWith('\uFEFF'));
  const inPage = isHtml ? encodingNamed(META_CHARSET.exec(start.toString('latin1'))?.[1]) : undefined;
  // A tag that could be read as ASCII is not in UTF-16, whatever it says.
  const encoding = byBom ?? encodingNamed(charset) ?? (inPage?.startsWith('utf-16') ? undefined : inPage);
  // Without `stream`, Node 20 reads windows-1252 as Latin-1.
  return new TextDecoder(encoding).decode(bytes, { stream: true });
}

function encodingNamed(label: string | null | undefined): string | undefined {
  try {
    return label ? new TextDecoder(label).encoding : undefined;
  } catch {
    return undefined;
  }
}
