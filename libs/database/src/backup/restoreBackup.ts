import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import type { BackupSummary } from './format.js';
import type { BackupReader } from './readBackup.js';
import { copyTarget, inCopyTransaction, listTables, type Table } from './tables.js';

/** Its one row is made by a migration, and replaced by the backup's. */
const DEPLOYMENT = 'deployment';

async function assertUnused(client: pg.Client, tables: readonly Table[]): Promise<void> {
  const hasRows = async (from: string): Promise<boolean> =>
    (await client.query(`SELECT FROM ${from} LIMIT 1`)).rows.length > 0;
  // A pod that starts now waits until the restore is over.
  await client.query('LOCK TABLE pods IN EXCLUSIVE MODE');
  if (await hasRows('pods WHERE lease_until > now()')) {
    throw new Error('a pod is using the database: stop it, and restore into an empty one');
  }
  for (const { name } of tables) {
    if (name === DEPLOYMENT || !(await hasRows(pg.escapeIdentifier(name)))) continue;
    throw new Error(
      `the database is not empty (${name} has rows), and a restore overwrites nothing: point OFFSHOOT_DATA_DIR at a new folder, or DATABASE_URL at a new database`,
    );
  }
}

/** A backup has no pods. Without their leases, a run would count as an orphan ever since it was claimed. */
const LAPSED_LEASES = `
  INSERT INTO pods (id, is_worker, backend, renewed_at, lease_until, activity)
  SELECT DISTINCT worker_id, true, 'postgres', at, at, '{}'::jsonb FROM runs, least($1::timestamptz, now()) AS at
  WHERE status = 'running' AND worker_id IS NOT NULL
  ON CONFLICT DO NOTHING`;

/**
 * Fills an empty database that has today's migrations, wholly or not at all. Migrations only add, so the rows of an
 * older release fit.
 */
export function restoreBackup(url: string, backup: BackupReader): Promise<BackupSummary> {
  const { tables, takenAt } = backup.header;
  return inCopyTransaction(url, 'BEGIN', async (client) => {
    const present = (await listTables(client)).map(({ name }) => name);
    const missing = tables.map(({ name }) => name).filter((name) => !present.includes(name));
    if (missing.length > 0) {
      throw new Error(`the backup has tables that are not Offshoot's: create ${missing.join(', ')} first`);
    }
    await assertUnused(client, tables);
    await client.query(`DELETE FROM ${DEPLOYMENT}`);
    const counts = new Map<string, number>();
    for (const table of tables) {
      const rows = client.query(copyFrom(`COPY ${copyTarget(table)} FROM STDIN`));
      await pipeline(backup.nextTable(), rows);
      counts.set(table.name, rows.rowCount);
      await client.query(`ANALYZE ${pg.escapeIdentifier(table.name)}`);
    }
    await backup.finish();
    await client.query(LAPSED_LEASES, [takenAt]);
    return { takenAt, trees: counts.get('trees') ?? 0, events: counts.get('events') ?? 0 };
  });
}
