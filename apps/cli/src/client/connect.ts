import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { hasCode } from '#client/errors';
import { Offshoot } from '#client/offshoot';
import type { OffshootOptions } from '#client/transport';
import { note } from './output.js';

const HOW_TO_START = 'Start a server with `offshoot serve` (`npm start` in a clone), or set OFFSHOOT_URL to reach one.';
const QUIET_BETWEEN_OUTAGES_MS = 15_000;

export const dataDir = (): string => resolve(process.env.OFFSHOOT_DATA_DIR || '.offshoot');

async function findKey(): Promise<{ apiKey: string; source: string }> {
  if (process.env.OFFSHOOT_API_KEY) return { apiKey: process.env.OFFSHOOT_API_KEY, source: 'OFFSHOOT_API_KEY' };
  const file = resolve(dataDir(), 'api-key');
  try {
    return { apiKey: await readFile(file, 'utf8'), source: file };
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    const where = 'For a server that already runs, work in its folder, or set OFFSHOOT_API_KEY or OFFSHOOT_DATA_DIR.';
    throw new Error(`No API key: there is no ${file}.\n${HOW_TO_START}\n${where}`, { cause });
  }
}

function noteEachOutageOnce(say: (text: string) => void): OffshootOptions['onRetry'] {
  let lastFailure = -Infinity;
  return (error) => {
    if (Date.now() - lastFailure > QUIET_BETWEEN_OUTAGES_MS) say(`${error.message}. Trying again…`);
    lastFailure = Date.now();
  };
}

/** A client for a server that answers now, or an error at once that says what to do. Later outages are retried. */
export async function connect({
  retries,
  say = note,
}: { retries?: number; say?: (text: string) => void } = {}): Promise<Offshoot> {
  const { apiKey, source } = await findKey();
  try {
    await new Offshoot({ apiKey, retries: 0, timeoutSeconds: 20 }).call('whoAmI');
  } catch (cause) {
    if (hasCode(cause, 'unreachable')) throw new Error(`${cause.message}\n${HOW_TO_START}`, { cause });
    if (hasCode(cause, 'unauthorized'))
      throw new Error(`The key in ${source} was refused: ${cause.message}`, { cause });
    throw cause;
  }
  return new Offshoot({ apiKey, retries, onRetry: noteEachOutageOnce(say) });
}
