import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { REDACTED } from '#domain/text/redact';
import { FileError, MAX_FILE_BYTES, requireText } from '#workspaces/files/files';
import { spellAsOnDisk } from '#workspaces/files/similarNames';
import { defineTool, filePath, PATH_ALIASES } from '../defineTool.js';
import { keepTextFormat } from './keepTextFormat.js';

export const write = defineTool({
  name: 'write',
  description:
    'Create a text file in your working folder, or replace all of its content. Missing folders are created. ' +
    "An existing file's line endings and BOM are kept. " +
    'To change part of an existing file, use edit.',
  input: z.object({
    path: filePath,
    content: z.string().describe('The whole content of the file.'),
  }),
  aliases: { path: PATH_ALIASES, content: ['contents', 'text', 'file_text'] },
  readOnly: false,
  run: ({ path: typed, content }, context, { signal }) =>
    context.withFileLock(async () => {
      const { files } = context.workspace;
      const path = await spellAsOnDisk(files, typed, signal);
      const old = await files
        .read(path, signal)
        .then((bytes) => requireText(bytes, path))
        .catch(nullUnlessFault);
      if (old && content.includes('\uFFFD') && !isUtf8(old)) {
        throw new Error(`${JSON.stringify(path)} is not valid UTF-8, so writing back what was read would damage it.`);
      }
      if (old && content.includes(REDACTED) && context.redact(old.toString()) !== old.toString()) {
        throw new Error(
          `${JSON.stringify(path)} holds a secret that you see as ${REDACTED}, so writing back what was read would lose it. Use edit.`,
        );
      }
      const bytes = Buffer.from(old ? keepTextFormat(old.toString(), content) : content);
      if (bytes.length > MAX_FILE_BYTES) throw new Error('content is larger than 10 MiB, the limit of the file tools.');
      const name = await files.write(path, bytes, signal);
      return { text: `Wrote ${bytes.length} bytes to ${name}.`, isError: false, filesTouched: [name] };
    }),
});

/** A missing, binary or huge file has no format to keep. */
function nullUnlessFault(error: unknown): null {
  if (error instanceof FileError) return null;
  throw error;
}
