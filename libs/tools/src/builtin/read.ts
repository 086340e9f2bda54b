import { z } from 'zod';
import { imageTypeOf } from '#domain/files/imageType';
import { FileError, MAX_FILE_BYTES, requireText, type Files } from '#workspaces/files/files';
import { withExistingPath } from '#workspaces/files/similarNames';
import { defineTool, filePath, PATH_ALIASES } from '../defineTool.js';
import { pageOfLines } from '../pageOfLines.js';
import { isPdf, readPdf } from '../pdf/readPdf.js';

const MAX_LINES = 2000;
const MAX_CHARS = 50_000;
/** Scans and photos are often larger than any text that is worth reading. */
const MAX_MEDIA_BYTES = 32 * 2 ** 20;
const decoder = new TextDecoder();

export const read = defineTool({
  name: 'read',
  description:
    `Read a text file, an image or a PDF in your working folder. Returns up to ${MAX_LINES} lines or ${MAX_CHARS} characters, without ` +
    'line numbers; if there is more, the last line gives the offset to continue from. To find a file or a line, use search_files.',
  input: z.object({
    path: filePath,
    offset: z.int().min(0).optional().describe('The line to start at, or in a PDF the page, counting from 1.'),
    limit: z.int().min(1).optional().describe('The most lines, or pages, to return.'),
  }),
  aliases: { path: PATH_ALIASES },
  readOnly: true,
  async run({ path, offset, limit }, { workspace: { files } }, { signal, wantsImages, isForScript }) {
    const bytes = await withExistingPath(files, path, signal, (found) => readWhole(files, found, signal));
    if (isPdf(bytes)) {
      const range = { firstPage: offset || 1, maxPages: limit ?? MAX_LINES, maxChars: MAX_CHARS };
      return {
        ...(await readPdf(bytes, { ...range, renderScans: await wantsImages?.(), continueWith: 'offset', signal })),
        isError: false,
      };
    }
    const mediaType = imageTypeOf(bytes);
    if (mediaType) {
      return {
        text: `An image (${mediaType}, ${bytes.length} bytes).`,
        isError: false,
        images: [{ name: path, mediaType, bytes }],
      };
    }
    const text = decoder.decode(requireText(bytes, path));
    const lines = { firstLine: offset || 1, maxLines: Math.min(limit ?? MAX_LINES, MAX_LINES), maxChars: MAX_CHARS };
    const isWhole = isForScript && offset === undefined && limit === undefined;
    if (text === '' && !isWhole) return { text: '(empty file)', isError: false };
    const shown = isWhole ? text : pageOfLines(text, lines);
    return { text: shown.replaceAll('\r\n', '\n'), isError: false };
  },
});

async function readWhole(files: Files, path: string, signal: AbortSignal): Promise<Buffer> {
  const start = await files.readRange(path, 0, MAX_FILE_BYTES + 1, signal);
  if (start.length <= MAX_FILE_BYTES) return start;
  if (!isPdf(start) && !imageTypeOf(start)) throw new FileError(path, 'large');
  const bytes = await files.readRange(path, 0, MAX_MEDIA_BYTES + 1, signal);
  if (bytes.length > MAX_MEDIA_BYTES)
    throw new Error(`${JSON.stringify(path)} is larger than 32 MiB, the limit for a PDF or an image.`);
  return bytes;
}
