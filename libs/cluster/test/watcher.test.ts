import { expect, onTestFinished, test, vi } from 'vitest';
import type { CommitSignal } from '../src/signal.js';
import { Watcher } from '../src/watcher.js';

test('a long poll ends at its deadline, though a commit comes during every read', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const listeners = new Map<string, (signal: Partial<CommitSignal>) => void>();
  const watcher = new Watcher(
    { heads: async () => [] } as never,
    { subscribe: listeners.set.bind(listeners) } as never,
  );
  let reads = 0;
  const slowRead = async (): Promise<number> => {
    listeners.get('commit')?.({ treeId: 'busy', after: reads, seq: reads + 1, topics: null });
    await vi.advanceTimersByTimeAsync(400);
    return ++reads;
  };

  const watch = { treeId: 'busy', topic: null, signal: new AbortController().signal, seconds: 1 };
  // Three reads reach the deadline, and a last one gives the answer.
  expect(await watcher.until(watch, slowRead, (count) => count === 100)).toBe(4);
});
