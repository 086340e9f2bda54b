import { setTimeout as sleep } from 'node:timers/promises';
import type { Offshoot } from '#client/offshoot';
import type { Run } from '#contracts/runs';

const FRAME_MS = 200;
/** The most that one request may name. */
const RUNS_PER_READ = 200;

/** Shows a tree's runs a few times a second, until the signal aborts. Only runs with new events are read again. */
export async function watchTree(
  offshoot: Offshoot,
  key: string,
  signal: AbortSignal,
  show: (runs: Run[]) => void,
): Promise<void> {
  const tree = await offshoot.tree(key, { signal });
  const runs = new Map(tree.runs.toReversed().map((run) => [run.runId, run]));
  const changed = new Set<string>();

  async function listen(): Promise<void> {
    for await (const { runId } of offshoot.events(key, { after: tree.seq, signal })) if (runId) changed.add(runId);
  }

  async function refresh(): Promise<never> {
    for (;;) {
      show([...runs.values()]);
      await sleep(FRAME_MS, undefined, { signal });
      const ids = [...changed].slice(0, RUNS_PER_READ);
      if (ids.length === 0) continue;
      for (const id of ids) changed.delete(id);
      const query = { runIds: ids.join(','), limit: RUNS_PER_READ };
      const page = await offshoot.call('readTree', { params: { key }, query, signal });
      for (const run of page.runs.toReversed()) runs.set(run.runId, run);
    }
  }

  await Promise.all([listen(), refresh()]);
}
