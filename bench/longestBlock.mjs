// Loaded into a pod with --import. On SIGUSR2 it saves the longest time since the last one for which the event loop
// did not turn. CPU time is that of the main thread as Linux counts it, which other processes do not inflate.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';

const now = () => ({
  wallMs: performance.now(),
  cpuMs: parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8')) / 1e6,
});

if (isMainThread) {
  let before = now();
  let longest = { wallMs: 0, cpuMs: 0 };
  setInterval(() => {
    const after = now();
    for (const clock of ['wallMs', 'cpuMs']) longest[clock] = Math.max(longest[clock], after[clock] - before[clock]);
    before = after;
  }, 5).unref();
  process.on('SIGUSR2', () => {
    // Not printed: a large batch's log would push it out of the output that is kept.
    const file = join(process.env.LONGEST_BLOCK_FOLDER, String(process.pid));
    writeFileSync(`${file}.partial`, JSON.stringify(longest));
    renameSync(`${file}.partial`, file);
    longest = { wallMs: 0, cpuMs: 0 };
  });
}
