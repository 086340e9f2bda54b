import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from './cluster.js';
import { ensureRunning } from './ensureRunning.js';
import { Hold } from './hold.js';

export interface EmbeddedPostgres {
  url: string;
  /** Stops the server, unless another live process still uses it: the last one out does that. */
  stop(): Promise<void>;
}

const ATTEMPTS = 3;

/** Runs a real Postgres on loopback with its files in `dataDir`, or joins the one that runs there already. */
export async function startEmbeddedPostgres(dataDir: string): Promise<EmbeddedPostgres> {
  try {
    return await join(await Cluster.open(dataDir));
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message.trim() : String(cause);
    throw new Error(
      `The embedded Postgres in ${resolve(dataDir)} cannot start: ${reason}\nSet DATABASE_URL to use another Postgres.`,
      { cause },
    );
  }
}

async function join(cluster: Cluster): Promise<EmbeddedPostgres> {
  for (let attempt = 1; ; attempt++) {
    const url = await ensureRunning(cluster);
    const hold = new Hold(url);
    try {
      await hold.take();
      let stopped: Promise<void> | undefined;
      return { url, stop: () => (stopped ??= hold.release(() => cluster.stop('fast'))) };
    } catch (error) {
      // Its last user may have been stopping it just then.
      if (attempt === ATTEMPTS) throw error;
      await sleep(200);
    }
  }
}
