import type { ToolResult } from '../tool.js';
import { withDeadline } from '../withDeadline.js';
import type { PageRange, PdfText } from './extractText.js';

const TIMEOUT_SECONDS = 60;
/** Bounds the work on a document of empty pages, which never fills `maxChars`. */
const MAX_PAGES = 100;
const NO_TEXT = '(This page has no text. It may be a scan or a picture.)';

export const isPdf = (bytes: Buffer): boolean => /^\s*%PDF-\d/.test(bytes.toString('utf8', 0, 32));

interface ReadOptions extends Omit<PageRange, 'maxPages'> {
  maxPages?: number;
  /** The tool's argument that names the first page. */
  continueWith: string;
  signal: AbortSignal;
}

/** Whole pages of a PDF's text, up to `maxChars`, and where to continue. Rejects with a message for the model. */
export async function readPdf(bytes: Buffer, options: ReadOptions): Promise<Pick<ToolResult, 'text' | 'images'>> {
  const { firstPage, maxChars, maxPages = MAX_PAGES, renderScans, continueWith, signal } = options;
  const { extractText } = await import('./extractText.js');
  const range = { firstPage, maxChars, renderScans, maxPages: Math.min(maxPages, MAX_PAGES) };
  const limit = { failure: 'Could not read the PDF', seconds: TIMEOUT_SECONDS, signal };
  const { pageCount, pages, scans } = await withDeadline(limit, (signal) => extractText(bytes, range, signal));
  if (firstPage > pageCount)
    throw new Error(`${continueWith} ${firstPage} is past the end: the last page is ${pageCount}.`);

  const shown = pages.map((page, index) => `[Page ${firstPage + index} of ${pageCount}]\n${pageText(page, maxChars)}`);
  const next = firstPage + pages.length;
  if (next <= pageCount) shown.push(`[Continue with ${continueWith} ${next}.]`);
  const images = scans.map(({ page, jpeg }) => ({
    name: `page ${page}`,
    mediaType: 'image/jpeg',
    bytes: Buffer.from(jpeg, 'base64'),
  }));
  return { text: shown.join('\n\n'), ...(images.length > 0 && { images }) };
}

function pageText(page: PdfText['pages'][number], maxChars: number): string {
  if (page === null) return '(This page is damaged and cannot be read.)';
  // Form fields start on a line of their own, below the text.
  if (page.length <= maxChars) return page === '' || page.startsWith('\n') ? NO_TEXT + page : page;
  return `${page.slice(0, maxChars).toWellFormed()}\n[This page is cut at ${maxChars} characters.]`;
}
