import { setImmediate } from 'node:timers/promises';
import type { Queryable } from '#database/database';
import { FORMAT_REVISION } from '#domain/events/revisions';
import type { AbridgedRun } from '#domain/runs/abridgedRun';
import type { TreeHead } from '#domain/tree/commit';
import type { Entity, EntityKind } from '#domain/tree/entities';
import { EVERYONE, type Need } from '#domain/tree/tree';
import { IS_SPAWNING_PAUSED, isErased, rowById } from '../queries/lookups.js';
import { earlierRunIds, readAbridged } from '../queries/runsById.js';
import type { BatchSpecs } from './batchSpecs.js';
import { ENTITY_KINDS, entityOf, tables, type EntityRow } from './tables.js';

export interface Loaded {
  /** `writable` is the highest format revision that may be appended: its own, or that of the oldest live pod. */
  head: TreeHead & { revision: number; writable: number; repairs: number; erased: boolean; spawningPaused: boolean };
  found: { kind: EntityKind; entity: Entity }[];
  abridged: AbridgedRun[];
  bytes: number;
}

// So that parsing the runs of a large batch leaves the event loop to others in between.
const ROWS_PER_TURN = 1000;

// Most trees have no more than this.
const PROMPTS_AHEAD = 4;

const SPEC_UNLESS_KNOWN = `
  CASE WHEN e.id || ' ' || (SELECT repairs FROM trees WHERE id = e.tree_id) = ANY($5::text[]) THEN NULL ELSE e.spec::text END`;

const plain = ENTITY_KINDS.filter((kind) => kind !== 'run' && kind !== 'session').map(
  (kind) => `
  UNION ALL SELECT e.tree_id, '${kind}', ${kind === 'delegation' ? SPEC_UNLESS_KNOWN : 'e.spec::text'}, e.state::text
  FROM need, LATERAL (${rowById(tables[kind].name, 'need.tree_id', 'need.id')}) e WHERE need.kind = '${kind}'`,
);

// One statement is one snapshot, so the entities are as of the head that comes with them.
// It adds what nearly every decider asks for next: the top-level session, a run's session and requester, and the prompts.
const LOAD = {
  name: 'load_entities',
  text: `
  WITH need AS (
    SELECT *, count(*) AS askers FROM unnest($2::uuid[], $3::text[], $4::text[]) AS need(tree_id, kind, id) GROUP BY 1, 2, 3
  ),
  run AS (
    SELECT r.* FROM need, LATERAL (${rowById('runs', 'need.tree_id', 'need.id')}) r WHERE need.kind = 'run'
    UNION ALL SELECT r.* FROM need JOIN runs r ON r.tree_id = need.tree_id AND r.requester_key = need.id
    WHERE need.kind = 'unfinished' AND r.ended_at IS NULL
    UNION ALL SELECT r.* FROM need JOIN runs r USING (tree_id)
    WHERE need.kind = 'unfinished' AND need.id = '${EVERYONE}' AND r.ended_at IS NULL
    UNION ALL SELECT r.* FROM need, LATERAL (${rowById('runs', 'need.tree_id', 'need.id')}) first, LATERAL (
      SELECT * FROM runs WHERE tree_id = need.tree_id AND requester_key = first.requester_key AND ended_at IS NULL
        AND seq > first.seq ORDER BY seq LIMIT need.askers - 1
    ) r WHERE need.kind = 'held'
  ),
  session AS (
    SELECT tree_id, id FROM need WHERE kind = 'session'
    UNION SELECT id, session_key FROM trees WHERE id = ANY($1::uuid[])
    UNION SELECT tree_id, unnest(ARRAY[session_key, requester_key]) FROM run
  )
  SELECT id AS tree_id, 'head' AS kind, NULL AS spec, json_build_object(
    'treeId', id, 'tenant', tenant, 'rootKey', session_key, 'seq', seq, 'hash', hash, 'revision', revision,
    'writable', greatest(revision, (SELECT least(min(revision), ${FORMAT_REVISION}) FROM pods WHERE lease_until > now())),
    'repairs', repairs, 'erased', ${isErased('trees.id')}, 'spawningPaused', ${IS_SPAWNING_PAUSED})::text AS state
  FROM trees WHERE id = ANY($1::uuid[])
  UNION ALL SELECT tree_id, 'run', spec::text, state::text FROM run
  UNION ALL SELECT e.tree_id, 'session', e.spec::text, e.state::text 
  FROM session, LATERAL (${rowById('sessions', 'session.tree_id', 'session.id')}) e
  UNION ALL SELECT e.tree_id, 'prompt', e.spec::text, e.state::text
  FROM (SELECT DISTINCT tree_id FROM run) r, LATERAL (SELECT * FROM prompts WHERE tree_id = r.tree_id LIMIT ${PROMPTS_AHEAD}) e
  ${plain.join('')}`,
};

interface Row {
  tree_id: string;
  kind: EntityKind | 'head';
  spec: string | null;
  state: string;
}

async function loadAbridged(db: Queryable, treeId: string, needs: readonly Need[]): Promise<AbridgedRun[]> {
  const wanted = needs.filter((need) => need.kind === 'abridged');
  const found: AbridgedRun[][] = [];
  for (const maxChars of new Set(wanted.map((need) => need.maxChars))) {
    const ids = wanted.flatMap((need) => (need.maxChars === maxChars ? need.id : []));
    const runs = await readAbridged(db, treeId, ids, maxChars);
    if (runs.length < ids.length) throw new Error(`tree ${treeId} lacks runs: run "offshoot projections check"`);
    found.push(runs);
  }
  return found.flat();
}

/** The head of each tree that exists, and what it needs. */
export async function loadEntities(
  db: Queryable,
  needsByTree: ReadonlyMap<string, readonly Need[]>,
  batchSpecs?: BatchSpecs,
): Promise<Map<string, Loaded>> {
  const needs = [...needsByTree].flatMap(([treeId, list]) => list.map((need) => ({ treeId, ...need })));
  // Which runs came before another never changes, so it need not be read with the head.
  for (const { treeId, id: runId } of needs.filter(({ kind }) => kind === 'earlier')) {
    for (const id of await earlierRunIds(db, treeId, runId)) needs.push({ treeId, kind: 'run', id });
  }
  const columns = [needs.map(({ treeId }) => treeId), needs.map(({ kind }) => kind), needs.map(({ id }) => id)];
  const specs = batchSpecs?.forLoad(needs);
  const rows = await db.query<Row>(LOAD, [[...needsByTree.keys()], ...columns, specs?.known ?? []]);

  const loaded = new Map<string, Loaded>();
  for (const { tree_id, kind, state } of rows) {
    if (kind === 'head')
      loaded.set(tree_id, { head: JSON.parse(state) as Loaded['head'], found: [], abridged: [], bytes: 0 });
  }
  for (const [index, { tree_id, kind, spec, state }] of rows.entries()) {
    if ((index + 1) % ROWS_PER_TURN === 0) await setImmediate();
    const tree = loaded.get(tree_id);
    if (kind === 'head' || !tree) continue;
    const row = JSON.parse(`{"spec":${spec},"state":${state}}`) as EntityRow<EntityKind>;
    const specChars = (kind === 'delegation' && specs?.share(row, spec, tree.head.repairs)) || (spec?.length ?? 0);
    tree.found.push({ kind, entity: entityOf(kind, row) });
    tree.bytes += state.length + specChars;
  }
  // After the head: if they are newer than it, the append fails, and nothing is decided from older ones.
  for (const [treeId, tree] of loaded) {
    tree.abridged = await loadAbridged(db, treeId, needsByTree.get(treeId) ?? []);
    for (const run of tree.abridged) tree.bytes += JSON.stringify(run).length;
  }
  return loaded;
}
