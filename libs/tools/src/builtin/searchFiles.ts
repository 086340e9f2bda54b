import { z } from 'zod';
import { withExistingPath } from '#workspaces/files/similarNames';
import { describeOutcome } from '#workspaces/terminal/job';
import { quote } from '#workspaces/terminal/quote';
import { ShellCommand, withNotes } from '#workspaces/terminal/shellCommand';
import { defineTool, systemText } from '../defineTool.js';
import { searchScript, shortenLine } from './searchScript.js';

const TIMEOUT_SECONDS = 60;

export const searchFiles = defineTool({
  name: 'search_files',
  description:
    'Search your working folder. With pattern, returns matching lines as path:line:text. Without it, lists files. ' +
    'Links are not followed; .git, node_modules and .worktrees are skipped unless path points into them; the content ' +
    'of binary files and files over 10 MiB is not searched.',
  input: z.object({
    pattern: systemText(2000).optional().describe('A regular expression, matched against each line.'),
    glob: systemText(500).optional().describe('Only these files, such as *.md, *.{ts,tsx} or src/**/*.py.'),
    path: systemText(4096).default('.').describe('The folder or file to search.'),
    ignoreCase: z.boolean().optional().describe('Whether pattern ignores letter case.'),
    limit: z.int().min(1).max(1000).default(100).describe('The most results to return.'),
  }),
  aliases: { pattern: ['regex', 'query'], glob: ['include', 'file_glob'], path: ['dir', 'directory'] },
  readOnly: true,
  async run({ path, limit, ...search }, { workspace, terminal, options }, { signal }) {
    const start = await withExistingPath(workspace.files, path, signal, (name) => workspace.files.locate(name, signal));
    const script = `cd -- ${quote(options.folder)} || exit\n${searchScript({ ...search, start, maxLines: limit + 1 })}`;
    const command = terminal.track(() => new ShellCommand(workspace.startShell, script, 'search', TIMEOUT_SECONDS));
    let found = 0;
    command.listeners.add((text) => (found += text.split('\n').length - 1));
    const outcome = await command.job.finished(signal);
    const output = command.takeOutput().toString();
    if (outcome.kind === 'killed' || outcome.status !== 0) {
      return { text: withNotes(output, [`the search failed: ${describeOutcome(outcome)}`]), isError: true };
    }
    if (found === 0) return { text: 'Nothing found.', isError: false };
    const lines = output.replaceAll('\uFEFF', '').trimEnd().split(/\r?\n/).map(shortenLine);
    if (found > limit) lines.splice(-1, 1, `[There are more than ${limit} results. Narrow the search or raise limit.]`);
    return { text: lines.join('\n'), isError: false };
  },
});
