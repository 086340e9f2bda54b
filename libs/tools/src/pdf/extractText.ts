import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type * as Path from 'node:path';
import type * as Consumers from 'node:stream/consumers';
import { text } from 'node:stream/consumers';
import type * as Canvas from '@napi-rs/canvas';
import pLimit from 'p-limit';
import pTimeout from 'p-timeout';
import type * as PdfJs from 'pdfjs-dist/legacy/build/pdf.mjs';

const MAX_MEMORY_MIB = 512;
const parsers = pLimit(4);

export interface PageRange {
  firstPage: number;
  maxPages: number;
  /** No page is added that would pass this, but the first always is. */
  maxChars: number;
  /** Whether to draw the pages that have no text. */
  renderScans?: boolean;
}

export interface PdfText {
  pageCount: number;
  /** From `firstPage` on. `null` is a page that cannot be parsed. */
  pages: (string | null)[];
  /** `jpeg` is base64. */
  scans: { page: number; jpeg: string }[];
}

interface FormField {
  fieldName?: string;
  /** The label for people. */
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  fieldType?: string;
  options?: { exportValue: string; displayValue: string }[];
  hidden?: boolean;
  password?: boolean;
}

type Answer = PdfText | { problem: string };

/** On a thread of the parser's process, so that it acts while the parser is busy, and after the worker has died. */
const WATCHDOG = `
  const worker = process.ppid;
  setInterval(() => {
    if (process.memoryUsage.rss() > ${MAX_MEMORY_MIB} * 2 ** 20 || process.ppid !== worker) process.kill(process.pid, 'SIGKILL');
  }, 50);`;

/** In a process, not a thread: a small PDF can unpack to gigabytes of buffers, which a thread's limits do not count. */
export function extractText(bytes: Buffer, range: PageRange, signal: AbortSignal): Promise<PdfText> {
  const source = `
    new (require('node:worker_threads').Worker)(${JSON.stringify(WATCHDOG)}, { eval: true }).unref();
    console.log = console.info = console.error;
    (${parse.toString()})(${JSON.stringify(range)}, require('node:module').createRequire(${JSON.stringify(import.meta.url)}))
      .then((answer) => process.stdout.write(JSON.stringify(answer)));`;
  const parsing = parsers(async () => {
    signal.throwIfAborted();
    const parser = spawn(process.execPath, ['-e', source], { env: {}, signal, killSignal: 'SIGKILL' });
    // A parser that ends early explains itself below.
    parser.stdin.on('error', () => {}).end(bytes);
    const [output, complaint] = await Promise.all([text(parser.stdout), text(parser.stderr), once(parser, 'exit')]);
    if (parser.signalCode === 'SIGKILL') throw new Error(`it needs more than ${MAX_MEMORY_MIB} MiB of memory`);
    if (output === '') throw new Error(`the parser failed: ${/^\w*Error.*/m.exec(complaint)?.[0] ?? 'no answer'}`);
    const answer = JSON.parse(output) as Answer;
    if ('problem' in answer) throw new Error(answer.problem);
    return answer;
  });
  return pTimeout(parsing, { milliseconds: Infinity, signal });
}

/** Travels as source text, so it may use nothing but its parameters and globals. */
async function parse({ firstPage, maxPages, maxChars, renderScans }: PageRange, load: NodeJS.Require): Promise<Answer> {
  const { getDocument } = load('pdfjs-dist/legacy/build/pdf.mjs') as typeof PdfJs;
  const root = (load('node:path') as typeof Path).dirname(load.resolve('pdfjs-dist/package.json'));
  const data = new Uint8Array(await (load('node:stream/consumers') as typeof Consumers).arrayBuffer(process.stdin));
  let pdf: PdfJs.PDFDocumentProxy;
  try {
    // Without the character maps, text in a CJK font that is not embedded comes out empty.
    const files = {
      cMapUrl: `${root}/cmaps/`,
      standardFontDataUrl: `${root}/standard_fonts/`,
      wasmUrl: `${root}/wasm/`,
    };
    pdf = await getDocument({ data, ...files, isEvalSupported: false, verbosity: 0 }).promise;
  } catch (error) {
    const { name, message } = error as Error;
    return { problem: name === 'PasswordException' ? 'it needs a password' : `it is damaged (${message})` };
  }

  const textOf = async (number: number): Promise<string> => {
    const { items } = await (await pdf.getPage(number)).getTextContent();
    const pieces = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : ''));
    return pieces.join('').trim();
  };
  // Annotations are slow to read, and most are links.
  const hasForm = await pdf.getMetadata().then(
    ({ info }) => 'IsAcroFormPresent' in info && info.IsAcroFormPresent === true,
    () => false,
  );
  const fieldsOf = async (number: number): Promise<string> => {
    const fields = hasForm ? ((await (await pdf.getPage(number)).getAnnotations()) as FormField[]) : [];
    // By name, since each button of a radio group holds the group's value.
    const lines = new Map<string | undefined, string>();
    for (const { fieldName, alternativeText, fieldValue, fieldType, options, hidden, password } of fields) {
      const labelOf = (value: string): string =>
        options?.find((each) => each.exportValue === value)?.displayValue ?? value;
      const value = [fieldValue ?? []].flat().map(labelOf).join(', ').trim();
      const isBlank = value === '' || (fieldType === 'Btn' && value === 'Off');
      if (!isBlank && !hidden && !password) lines.set(fieldName, `${alternativeText || fieldName}: ${value}`);
    }
    return lines.size > 0 ? ['\n[Form fields]', ...lines.values()].join('\n') : '';
  };
  const render = async (number: number): Promise<string> => {
    const page = await pdf.getPage(number);
    const { width, height } = page.getViewport({ scale: 1 });
    const viewport = page.getViewport({ scale: 1568 / Math.max(width, height) });
    const { createCanvas } = load('@napi-rs/canvas') as typeof Canvas;
    const canvas = createCanvas(Math.round(viewport.width), Math.round(viewport.height));
    await page.render({ canvas: canvas as never, viewport }).promise;
    page.cleanup();
    return (await canvas.encode('jpeg', 80)).toString('base64');
  };
  // The fewest images that a provider takes in one request.
  const maxScans = 5;
  const pages: PdfText['pages'] = [];
  const scans: PdfText['scans'] = [];
  let chars = 0;
  for (let number = firstPage; number <= pdf.numPages && pages.length < maxPages && scans.length < maxScans; number++) {
    const printed = await textOf(number).catch(() => null);
    const page = printed === null ? null : printed + (await fieldsOf(number).catch(() => ''));
    chars += page?.length ?? 0;
    if (chars > maxChars && pages.length > 0) break;
    pages.push(page?.slice(0, maxChars + 1) ?? null);
    const jpeg = printed === '' && renderScans && (await render(number).catch(() => null));
    if (jpeg) scans.push({ page: number, jpeg });
  }
  return { pageCount: pdf.numPages, pages, scans };
}
