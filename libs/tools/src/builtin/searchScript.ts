import { quote } from '#workspaces/terminal/quote';
import { MAX_FILE_BYTES } from '#workspaces/files/files';
import { forAnyLineEnding } from './anyLineEnding.js';

export interface Search {
  /** Relative to the run's folder, without links. */
  start: string;
  pattern?: string;
  glob?: string;
  ignoreCase?: boolean;
  maxLines: number;
}

const SKIPPED_FOLDERS = ['.git', 'node_modules', '.worktrees'];
const MAX_LINE_BYTES = 500;
const MAX_GLOB_VARIANTS = 64;

/**
 * A search as a shell script. It runs where the files are, and a pattern that backtracks for ever costs a process that
 * can be killed instead of the worker's event loop. `find` follows no links, and `-type f` leaves out pipes.
 */
export function searchScript({ start, pattern, glob, ignoreCase, maxLines }: Search): string {
  const from = start === '.' ? '.' : `./${start}`;
  const skipped = SKIPPED_FOLDERS.map((name) => `-name ${name}`).join(' -o ');
  const find = `find ${quote(from)} \\( ${skipped} \\) ! -samefile ${quote(from)} -prune -o -type f ${glob ? nameTest(glob, from) : ''}`;
  // Without the `./`, and with enough past the limit for `shortenLine` to see that there is more.
  const bounded = `2>/dev/null | head -n ${maxLines} | cut -b 3-${MAX_LINE_BYTES + 10}`;
  if (pattern === undefined) return `${find} -print ${bounded}`;

  const { perl, posix } = forAnyLineEnding(pattern);
  const grep = `grep $dialect ${ignoreCase ? '-i' : ''} -e "$pattern"`;
  return `
    export LC_ALL=C.UTF-8
    dialect=-E pattern=${quote(posix)}
    echo a | grep -qP '(*UCP)a' 2>/dev/null && dialect=-P pattern=${quote(`(*UCP)${perl}`)}
    echo | ${grep} >/dev/null; [ $? -le 1 ] || exit 2
    ${find} -size -${MAX_FILE_BYTES + 1}c -exec ${grep} -HIn -- {} + ${bounded}`;
}

/** `cut` counts bytes, and may have left half a character at the end. */
export function shortenLine(line: string): string {
  const { read } = new TextEncoder().encodeInto(line, new Uint8Array(MAX_LINE_BYTES));
  return read < line.length ? `${line.slice(0, read)}…` : line;
}

function nameTest(glob: string, from: string): string {
  const literal = from.replace(/[\\*?[]/g, '\\$&');
  const tests = variants(glob.replace(/^\.\//, '')).map((variant) =>
    glob.includes('/')
      ? `-path ${quote(`./${variant}`)} -o -path ${quote(`${literal}/${variant}`)}`
      : `-name ${quote(variant)}`,
  );
  return `\\( ${tests.join(' -o ')} \\)`;
}

/** Spells out what `find` does not know: `{a,b}`, and `**` standing for no folder at all. */
function variants(glob: string): string[] {
  const done: string[] = [];
  const open = [glob];
  for (let next = open.pop(); next !== undefined; next = open.pop()) {
    const match = /\{([^{}]*)\}|\*\*\//.exec(next);
    if (match) {
      const [before, after] = [next.slice(0, match.index), next.slice(match.index + match[0].length)];
      open.push(...(match[1]?.split(',') ?? ['', '*/']).map((choice) => before + choice + after));
    } else if (done.push(next) > MAX_GLOB_VARIANTS) {
      throw new Error(`The glob has more than ${MAX_GLOB_VARIANTS} alternatives.`);
    }
  }
  return done;
}
