import { isTerminal } from '../client/output.js';

const WIDTH = 24;
const REDRAW_MS = 100;

export interface ProgressBar {
  advance: (amount: number) => void;
  /** Before printing a line. The bar comes back at the next advance. */
  clear: () => void;
}

/** Shows a bar on standard error while `work` runs, if that is a terminal. Only then is the total worked out. */
export async function withProgressBar<Result>(
  totalOf: () => Promise<number>,
  work: (bar: ProgressBar) => Promise<Result>,
): Promise<Result> {
  const { stderr } = process;
  if (!isTerminal(stderr)) return work({ advance: () => undefined, clear: () => undefined });
  const [total, began] = [await totalOf(), performance.now()];
  let [done, drawnAt] = [0, -Infinity];
  const clear = (): void => void stderr.write('\r\x1b[K');
  const advance = (amount: number): void => {
    done += amount;
    const now = performance.now();
    if (done === 0 || now - drawnAt < REDRAW_MS) return;
    drawnAt = now;
    // The log grows while it is read.
    const share = Math.min(1, done / total);
    const secondsLeft = Math.ceil(((now - began) / 1000) * (1 / share - 1));
    const bar = '█'.repeat(Math.floor(share * WIDTH)).padEnd(WIDTH, '░');
    const line = `${bar} ${Math.floor(share * 100)}%, ${secondsLeft} s left`;
    stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
  };
  try {
    return await work({ advance, clear });
  } finally {
    clear();
  }
}
