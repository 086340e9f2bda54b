import { statusOf, titleOf } from './describeRun.js';
import { isTerminal, note, type Style } from './output.js';
import { branchLine, type Branch } from './tree.js';

/** How a tree at work is shown, on standard error. */
export interface Progress {
  show: (tree: Branch[]) => void;
  say: (text: string, style?: Style) => void;
}

export const openProgress = (): Progress => (isTerminal(process.stderr) ? redrawn() : lineByLine());

function lineByLine(): Progress {
  const shown = new Map<string, string>();
  return {
    say: note,
    show(tree) {
      for (const { run } of tree) {
        const status = statusOf(run);
        if (shown.get(run.runId) !== status) note(`${run.runId} ${status}: ${titleOf(run)}`);
        shown.set(run.runId, status);
      }
    },
  };
}

// With wrapping off a line is one row, however wide its characters, so the rows to erase are known.
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

function redrawn(): Progress {
  const { stderr } = process;
  let rows = 0;
  const draw = (lines: string[]): void => {
    const erase = `\r${rows > 0 ? `\x1b[${rows}A` : ''}\x1b[J`;
    stderr.write(`${erase}${WRAP_OFF}${lines.map((line) => `${line}\n`).join('')}${WRAP_ON}`);
    rows = lines.length;
  };
  return {
    say(text, style) {
      draw([]);
      note(text, style);
    },
    show(tree) {
      // The cursor cannot go back to rows that have scrolled away.
      const room = Math.max(1, (stderr.rows || 24) - 2);
      const unfinished = tree.filter(({ run }, index) => index === 0 || run.endedAt === null);
      const shown = tree.length <= room ? tree : unfinished.slice(0, room);
      const lines = shown.map((branch) => branchLine(branch, stderr));
      draw(shown.length < tree.length ? [...lines, `… and ${tree.length - shown.length} more`] : lines);
    },
  };
}
