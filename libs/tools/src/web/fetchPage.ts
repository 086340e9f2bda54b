import { readPdf } from '../pdf/readPdf.js';
import type { ToolResult } from '../tool.js';
import type { AddressRules } from './addressRules.js';
import { download } from './download.js';
import { readableText } from './readableText.js';
import { withDeadline } from '../withDeadline.js';

const DEFAULT_MAX_CHARS = 20_000;
const TIMEOUT_SECONDS = 30;

export interface FetchOptions {
  rules: AddressRules;
  maxChars?: number;
  /** Where to start in a PDF. */
  page?: number;
  wantsImages?: () => Promise<boolean>;
  signal: AbortSignal;
}

/** A page as readable text. Rejects with a message that is fit for the model. */
export async function fetchPage(url: string, options: FetchOptions): Promise<Pick<ToolResult, 'text' | 'images'>> {
  const { rules, maxChars = DEFAULT_MAX_CHARS, page: firstPage = 1, wantsImages, signal } = options;
  const limit = { failure: 'Could not fetch the page', seconds: TIMEOUT_SECONDS, signal };
  const page = await withDeadline(limit, async (signal) => {
    const found = await download(url, rules, signal);
    return found.kind === 'html' ? { ...found, text: await readableText(found.text, found.url, signal) } : found;
  });
  if (page.kind === 'pdf')
    return readPdf(page.bytes, {
      firstPage,
      maxChars,
      renderScans: await wantsImages?.(),
      continueWith: 'page',
      signal,
    });
  const { text, isCut } = page;
  if (text.length <= maxChars && !isCut) return { text: text || '(the page has no text)' };
  return {
    text: `${text.slice(0, maxChars).toWellFormed()}\n[cut: the page goes on after ${Math.min(maxChars, text.length)} characters]`,
  };
}
