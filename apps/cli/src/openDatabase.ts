import type { Config } from '#config/config';
import { makeDataFolder } from './makeDataFolder.js';

export interface DatabaseAddress {
  url: string;
  /** Stops an embedded Postgres, unless another process still uses it. */
  stop(): Promise<void>;
}

/** `DATABASE_URL`, or else the embedded Postgres of the data folder. */
export async function openDatabase({ databaseUrl, dataDir }: Config): Promise<DatabaseAddress> {
  if (databaseUrl) return { url: databaseUrl, stop: () => Promise.resolve() };
  const { startEmbeddedPostgres } = await import('#postgres/embeddedPostgres');
  makeDataFolder(dataDir);
  return startEmbeddedPostgres(dataDir);
}
