import type { Queryable } from '#database/database';
import { abridgeInPlace, type AbridgedRun } from '#domain/runs/abridgedRun';
import type { Run } from '#domain/runs/run';
import { entityOf, type EntityRow } from '../projections/tables.js';
import { rowById } from './lookups.js';
import { ENTITY_BYTES, PART_BYTES, partOf, withinBytes, type Part, type Sized } from './withinBytes.js';

const MAX_RUNS_PER_PART = 1000;

const RUNS_BY_ID = {
  name: 'runs_by_id',
  text: withinBytes(
    `SELECT r.spec, r.state FROM unnest($2::text[]) AS asked(id), LATERAL (${rowById('runs', '$1', 'asked.id')}) r`,
    { size: ENTITY_BYTES, limit: MAX_RUNS_PER_PART, maxBytes: '$3' },
  ),
};

const EARLIER_RUNS = `
  WITH RECURSIVE chain(id) AS (
    SELECT $2::text UNION SELECT r.state->>'previousRunId' FROM chain, LATERAL (${rowById('runs', '$1', 'chain.id')}) r
  )
  SELECT id FROM chain WHERE id <> $2`;

/** The ids of the runs before this one in its session. */
export async function earlierRunIds(db: Queryable, treeId: string, runId: string): Promise<string[]> {
  return (await db.query<{ id: string }>(EARLIER_RUNS, [treeId, runId])).map(({ id }) => id);
}

/** In the order of `ids`, without those that do not exist, about `maxBytes` at a time. There is always one part. */
export async function* runParts(
  db: Queryable,
  treeId: string,
  ids: readonly string[],
  maxBytes = PART_BYTES,
): AsyncGenerator<Part<Run>, void> {
  for (let from = 0, hasMore = true; hasMore;) {
    const asked = ids.slice(from, from + MAX_RUNS_PER_PART);
    const part = partOf(await db.query<Sized<EntityRow<'run'>>>(RUNS_BY_ID, [treeId, asked, maxBytes]));
    const rows = part.rows.map((row) => entityOf('run', row));
    from += part.hasMore ? rows.reduce((next, { id }) => asked.indexOf(id, next) + 1, 0) : asked.length;
    hasMore = from < ids.length;
    yield { rows, hasMore };
  }
}

export async function readAbridged(
  db: Queryable,
  treeId: string,
  ids: readonly string[],
  maxChars?: number,
): Promise<AbridgedRun[]> {
  const runs: AbridgedRun[] = [];
  if (ids.length === 0) return runs;
  for await (const { rows } of runParts(db, treeId, ids)) {
    runs.push(...rows.map((run) => abridgeInPlace(run, maxChars)));
  }
  return runs;
}
