import type { Database, Queryable } from '#database/database';
import { treePages } from '#read-models/queries/scope';
import { countUsage, daysOf } from './countUsage.js';

// Keeps a rebuild from dropping the entries of a tree that is being sealed.
const lockAgainstRebuild = (tx: Queryable, mode: '' | '_shared'): Promise<unknown> =>
  tx.query(`SELECT pg_advisory_xact_lock${mode}(hashtext('offshoot.usage'))`);

// The key goes too, since a guess at the metadata could be checked against it.
const CLEAR_WORDS = 'UPDATE usage_entries SET session_key = NULL, metadata = NULL, key = NULL WHERE tree_id = $1';

/** Counts the rest of a stopped tree's log, and keeps the figures without the caller's words. */
export async function sealUsage(db: Database, treeId: string): Promise<void> {
  await db.transaction(async (tx) => {
    await lockAgainstRebuild(tx, '_shared');
    const seal = 'INSERT INTO usage_cursors VALUES ($1, 0, true) ON CONFLICT (tree_id) DO UPDATE SET sealed = true';
    await tx.query(seal, [treeId]);
  });
  await countUsage(db, [treeId]);
  await db.query(CLEAR_WORDS, [treeId]);
}

const FORGET = `
  WITH unsealed AS (
    SELECT id FROM unnest($1::uuid[]) AS id WHERE NOT EXISTS (SELECT FROM usage_cursors WHERE tree_id = id AND sealed)
  ),
  dropped AS (DELETE FROM usage_entries WHERE tree_id IN (SELECT id FROM unsealed) RETURNING *),
  subtracted AS (
    UPDATE usage_days d SET tokens = d.tokens - gone.tokens, cost_usd = d.cost_usd - gone.cost_usd, runs = d.runs - gone.runs
    FROM (${daysOf('dropped')}) AS gone(tenant, day, tokens, cost_usd, runs) WHERE (d.tenant, d.day) = (gone.tenant, gone.day)
  )
  DELETE FROM usage_cursors WHERE tree_id IN (SELECT id FROM unsealed)`;

// Makes the pods' counting wait. No commit touches these tables.
const PAUSE_COUNTING = 'LOCK TABLE usage_entries IN SHARE ROW EXCLUSIVE MODE';

/** Counts every log again, a page of trees in each transaction, so that no report or budget sees a gap. */
export async function rebuildUsage(db: Database): Promise<void> {
  for await (const page of treePages(db, {})) {
    const treeIds = page.map(({ treeId }) => treeId);
    await db.transaction(async (tx) => {
      await lockAgainstRebuild(tx, '');
      await tx.query(PAUSE_COUNTING);
      await tx.query(FORGET, [treeIds]);
      await countUsage(tx, treeIds);
    });
  }
  await db.transaction(async (tx) => {
    await tx.query(PAUSE_COUNTING);
    await tx.query('DELETE FROM usage_days');
    await tx.query(`INSERT INTO usage_days ${daysOf('usage_entries')}`);
  });
}
