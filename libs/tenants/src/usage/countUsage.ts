import type { Queryable } from '#database/database';
import { usageEventsIn } from './usageEvents.js';

const TREES_PER_STATEMENT = 100;
const EVENTS_PER_TREE = 2000;

/** Rows for `usage_days`. */
export const daysOf = (entries: string): string => `
  SELECT tenant, (at AT TIME ZONE 'UTC')::date, sum(input + output), coalesce(sum(cost_usd), 0),
    coalesce(sum(count) FILTER (WHERE model IS NULL), 0)
  FROM ${entries} GROUP BY 1, 2 ORDER BY 1, 2`;

const SUMMED = ['input', 'output', 'cache_read', 'cache_write', 'count'];

// Only the pod that moves a tree's cursor counts those events, so any number may try at once. Cursors and days are
// written in the order of their keys, so the pods cannot deadlock.
const COUNT = {
  name: 'count_usage',
  text: `
    WITH due AS MATERIALIZED (
      SELECT t.id AS tree_id, t.session_key, t.seq AS head, after, least(t.seq, after + ${EVENTS_PER_TREE}) AS through
      FROM unnest($1::uuid[]) AS asked(id) JOIN trees t USING (id) LEFT JOIN usage_cursors c ON c.tree_id = t.id,
        LATERAL (SELECT coalesce(c.seq, 0) AS after) AS counted
      WHERE t.seq > after
    ),
    moved AS (
      INSERT INTO usage_cursors AS c SELECT tree_id, through FROM due ORDER BY tree_id
      ON CONFLICT (tree_id) DO UPDATE SET seq = excluded.seq WHERE c.seq = (SELECT after FROM due WHERE tree_id = c.tree_id)
      RETURNING tree_id
    ),
    added AS MATERIALIZED (
      SELECT tree_id, min(seq) AS seq, tenant, min(at) AS at, model, agent_id, root_agent_id, session_key,
        metadata, sum(input) AS input, sum(output) AS output, sum(cache_read) AS cache_read, sum(cache_write) AS cache_write,
        sum(cost_usd) AS cost_usd, bool_or(estimated) AS estimated,
        sha256(convert_to(jsonb_build_array(minute, model, agent_id, metadata)::text, 'UTF8')) AS key,
        max(seq) AS last_seq, count(*) AS count
      FROM (${usageEventsIn('(SELECT * FROM due JOIN moved USING (tree_id))')}) AS used,
        date_trunc('minute', at AT TIME ZONE 'UTC') AS minute
      GROUP BY tree_id, minute, model, agent_id, metadata, tenant, root_agent_id, session_key
    ),
    entered AS (
      INSERT INTO usage_entries AS e SELECT * FROM added
      ON CONFLICT (tree_id, key) WHERE key IS NOT NULL DO UPDATE SET last_seq = excluded.last_seq, at = least(e.at, excluded.at),
        ${SUMMED.map((column) => `${column} = e.${column} + excluded.${column}`).join(', ')},
        cost_usd = coalesce(e.cost_usd + excluded.cost_usd, e.cost_usd, excluded.cost_usd),
        estimated = e.estimated OR excluded.estimated
    ),
    summed AS (
      INSERT INTO usage_days AS d ${daysOf('added')}
      ON CONFLICT (tenant, day) DO UPDATE
        SET tokens = d.tokens + excluded.tokens, cost_usd = d.cost_usd + excluded.cost_usd, runs = d.runs + excluded.runs
    )
    SELECT tree_id AS id FROM due WHERE through < head OR tree_id NOT IN (SELECT tree_id FROM moved)`,
};

/** Counts the events of these trees that have not been counted yet. */
export async function countUsage(db: Queryable, treeIds: readonly string[]): Promise<void> {
  for (let from = 0; from < treeIds.length; from += TREES_PER_STATEMENT) {
    for (let behind = treeIds.slice(from, from + TREES_PER_STATEMENT); behind.length > 0;) {
      behind = (await db.query<{ id: string }>(COUNT, [behind])).map(({ id }) => id);
    }
  }
}

export const FIRST_TREE_ID = '00000000-0000-0000-0000-000000000000';
const TREES_PER_PAGE = 5000;

const findBehind = (condition: string): string => `
  SELECT count(*)::int AS scanned, max(t.id::text COLLATE "C") AS last,
    coalesce(array_agg(t.id) FILTER (WHERE t.seq > coalesce(c.seq, 0)), '{}') AS behind
  FROM (SELECT id, seq FROM trees WHERE id > $1 ${condition} ORDER BY id LIMIT ${TREES_PER_PAGE}) AS t
  LEFT JOIN usage_cursors c ON c.tree_id = t.id`;

/** Counts what is missing in one page of trees. Returns where the next page starts, or `null` after the last. */
export async function countPageOfTrees(db: Queryable, afterId: string, tenant?: string): Promise<string | null> {
  const [page] = await db.query<{ scanned: number; last: string; behind: string[] }>(
    findBehind(tenant === undefined ? '' : 'AND tenant = $2'),
    tenant === undefined ? [afterId] : [afterId, tenant],
  );
  await countUsage(db, page?.behind ?? []);
  return page?.scanned === TREES_PER_PAGE ? page.last : null;
}

/** Counts all that is missing, for one tenant or for all. */
export async function countAllTrees(db: Queryable, tenant?: string): Promise<void> {
  for (let from: string | null = FIRST_TREE_ID; from !== null;) from = await countPageOfTrees(db, from, tenant);
}
