import { existsSync } from 'node:fs';
import type { Config } from '#config/config';
import { loadConfig } from '#config/loadConfig';
import { checkConnection } from '#database/checkConnection';
import { Database } from '#database/database';
import { Outage } from '#database/outage';
import { clusterFolder } from '#postgres/cluster';
import { openDatabase } from '../openDatabase.js';

const UNDEFINED_TABLE = '42P01';
const READ_ONLY = '25006';

function explained(error: unknown): unknown {
  if (error instanceof Outage) {
    // A refusal on several addresses at once has only a code.
    const { message, code } = error.cause as NodeJS.ErrnoException;
    if (code === READ_ONLY) return new Error(`${message}: this command needs the primary`, { cause: error });
    return new Error(`Postgres is not answering: ${message || code}`, { cause: error });
  }
  const { code, message } = error as NodeJS.ErrnoException;
  if (code !== UNDEFINED_TABLE) return error;
  return new Error(`${message}: check DATABASE_URL, or run "offshoot migrate"`, { cause: error });
}

/** It makes the embedded database if there is none. */
export async function withDatabase<Result>(
  config: Config,
  work: (db: Database, url: string) => Promise<Result>,
): Promise<Result> {
  if (config.databaseUrl) await checkConnection(config.databaseUrl);
  const address = await openDatabase(config);
  const db = new Database(address.url, { noTimeouts: true });
  try {
    return await work(db, address.url);
  } catch (error) {
    throw explained(error);
  } finally {
    await db.close();
    await address.stop();
  }
}

export const hasDatabase = ({ databaseUrl, dataDir }: Config): boolean =>
  databaseUrl !== null || existsSync(clusterFolder(dataDir));

/** For commands that would find nothing wrong with an empty database, made by mistake in the wrong folder. */
export function withExistingLog<Result>(
  work: (db: Database, url: string, config: Config) => Promise<Result>,
): Promise<Result> {
  const config = loadConfig(process.env, process.cwd());
  if (!hasDatabase(config))
    throw new Error(`there is no database in ${config.dataDir}: set DATABASE_URL or OFFSHOOT_DATA_DIR`);
  return withDatabase(config, (db, url) => work(db, url, config));
}
