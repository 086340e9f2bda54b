import { readableText } from './readableText.js';

const DEFAULT_MAX_CHARS = 20_000;
const TIMEOUT_SECONDS = 30;

export interface FetchOptions {
  allowPrivateNetwork: boolean;
  maxChars?: number;
  signal: AbortSignal;
}

/** A page as readable text. Rejects with a message that is fit for the model. */
export async function fetchPage(url: string, options: FetchOptions): Promise<string> {
  const [{ download }, { isPublicAddress }] = await Promise.all([import('./download.js'), import('./addressGuard.js')]);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), TIMEOUT_SECONDS * 1000);
  const signal = AbortSignal.any([options.signal, deadline.signal]);
  try {
    const page = await download(url, (address) => options.allowPrivateNetwork || isPublicAddress(address), signal);
    const text = page.isHtml ? await readableText(page.text, page.url, signal) : page.text;
    const maxChars = options.maxChars ?? DEFAULT_MAX_CHARS;
    if (text.length <= maxChars && !page.isCut) return text || '(the page has no text)';
    return `${text.slice(0, maxChars).toWellFormed()}\n[cut: the page goes on after ${Math.min(maxChars, text.length)} characters]`;
  } catch (error) {
    let cause = causeOf(error as NodeJS.ErrnoException);
    if (signal.aborted) cause = deadline.signal.aborted ? `it took over ${TIMEOUT_SECONDS} s` : 'the call was stopped';
    throw new Error(`Could not fetch the page: ${cause}`, { cause: error });
  } finally {
    clearTimeout(timer);
  }
}

/** `fetch` says only "fetch failed", and a host with several addresses fails with a code and no message. */
function causeOf(error: NodeJS.ErrnoException): string {
  return error.cause instanceof Error ? causeOf(error.cause) : error.message || (error.code ?? error.name);
}
