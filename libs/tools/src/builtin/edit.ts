import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { requireText } from '#workspaces/files/files';
import { withExistingPath } from '#workspaces/files/similarNames';
import { defineTool, filePath, PATH_ALIASES } from '../defineTool.js';
import { applyEdits } from './applyEdits.js';

export const edit = defineTool({
  name: 'edit',
  description:
    'Replace pieces of text in an existing file. Read the file first. Each oldText must occur exactly once in the ' +
    'file as it is now, not as earlier edits of this call leave it, and edits must not overlap. If one fails, none is ' +
    "applied. The file's line endings are kept.",
  input: z.object({
    path: filePath,
    edits: z
      .array(
        z.object({
          oldText: z.string().min(1).describe('The exact text, with its indentation, and long enough to be unique.'),
          newText: z.string().describe('What takes its place. Empty deletes it.'),
        }),
      )
      .min(1)
      .max(100),
  }),
  aliases: { path: PATH_ALIASES, oldText: ['old_string', 'old_str'], newText: ['new_string', 'new_str'] },
  // Models often put a single edit's fields beside the path.
  reshape: (input) => ('edits' in input ? input : { ...input, edits: [input] }),
  readOnly: false,
  async run({ path, edits }, context, { signal }) {
    const { files } = context.workspace;
    const apply = async (found: string): Promise<string> => {
      const bytes = requireText(await files.read(found, signal), found);
      if (!isUtf8(bytes)) throw new Error(`${JSON.stringify(path)} is not valid UTF-8, so editing would damage it.`);
      return files.write(found, Buffer.from(applyEdits(bytes.toString(), edits)), signal);
    };
    const name = await context.withFileLock(() => withExistingPath(files, path, signal, apply));
    const count = edits.length === 1 ? '1 edit' : `${edits.length} edits`;
    return { text: `Made ${count} in ${name}.`, isError: false, filesTouched: [name] };
  },
});
