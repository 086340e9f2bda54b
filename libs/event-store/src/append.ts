import { revisionOf, type StoredEvent } from '#domain/events/event';
import type { EntityKind } from '#domain/tree/entities';
import type { Queryable, Statement } from '#database/database';
import { erasesTree } from '#domain/tree/commit';
import { ENTITY_KINDS } from '#read-models/projections/tables';
import { jsonLines, upsertSql, VALUES_PER_KIND, type ProjectionRows } from '#read-models/projections/upsert';
import { IS_SPAWNING_PAUSED } from '#read-models/queries/lookups';

const statements = new Map<string, Statement>();

const LIST_ERASURES = `
  INSERT INTO erasures (tree_id, tenant, session_key, seq, erased_at, erased_by, reason)
  SELECT tree_id, tenant, session_key, seq, at, json_build_object('type', actor_type, 'id', actor_id), data->>'reason'
  FROM appended WHERE type = 'tree.erased'`;

/**
 * The whole write path, as one statement. A tree's events and projections are written only if its head is still the
 * one that they were decided against. The hash is compared too: after a restore, a `seq` can have another history.
 * A tree that has changed or is locked is skipped, not waited for. So is one whose revision would rise above that of a
 * live pod, which may have joined since the decision, and one that spawns if spawning has been paused since.
 */
function appendStatement(kinds: readonly EntityKind[], erases: boolean): Statement {
  const name = `${erases ? 'erase' : 'append'}_${kinds.join('_')}`;
  const known = statements.get(name);
  if (known) return known;
  const onlyUpdated = 'WHERE tree_id IN (SELECT id FROM updated)';
  const text = `
    WITH updated AS (
      UPDATE trees SET seq = next.seq, hash = next.hash, revision = greatest(trees.revision, next.revision)
      FROM (
        SELECT head.* FROM json_to_recordset($1)
          AS head(id uuid, expected int, "expectedHash" text, repairs int, seq int, hash text, revision int, spawns boolean),
        LATERAL (
          SELECT FROM trees WHERE trees.id = head.id AND trees.seq = head.expected AND trees.repairs = head.repairs
            AND trees.hash IS NOT DISTINCT FROM head."expectedHash"
            AND (head.revision <= greatest(trees.revision, 1)
              OR NOT EXISTS (SELECT FROM pods WHERE lease_until > now() AND pods.revision < head.revision))
            AND NOT (head.spawns AND ${IS_SPAWNING_PAUSED})
          FOR NO KEY UPDATE SKIP LOCKED
        ) AS locked
      ) AS next
      WHERE trees.id = next.id
      RETURNING trees.id
    ),
    appended AS (
      INSERT INTO events (tree_id, seq, tenant, type, version, at, session_key, run_id, actor_type, actor_id, data, data_hash, prev_hash, hash)
      SELECT tree_id, seq, tenant, type, version, at, "sessionKey", "runId", actor->>'type', actor->>'id', data, "dataHash", "prevHash", hash
      FROM ROWS FROM (
        json_to_recordset($2) AS ("treeId" uuid, seq int, tenant text, type text, version int, at timestamptz,
          "sessionKey" text, "runId" uuid, actor json, "dataHash" text, "prevHash" text, hash text),
        ${jsonLines(3)}
      ) AS e(tree_id, seq, tenant, type, version, at, "sessionKey", "runId", actor, "dataHash", "prevHash", hash, data)
      ${onlyUpdated} ${erases ? 'RETURNING *' : ''}
    )${erases ? `, erased AS (${LIST_ERASURES})` : ''}${kinds.map((kind, index) => `,\n    ${kind}_rows AS (${upsertSql(kind, 4 + index * VALUES_PER_KIND, onlyUpdated)})`).join('')}
    SELECT id FROM updated`;
  statements.set(name, { name, text });
  return { name, text };
}

export interface NewEvents {
  events: readonly StoredEvent[];
  /** Each event but its data, as JSON. */
  envelopes: readonly string[];
  dataJson: readonly string[];
  /** The tree's count of repairs when it was read. */
  repairs: number;
  /** Whether they were decided on spawning not being paused. */
  spawns: boolean;
}

/** The statement's row for a tree, or none if it has no new events. */
function headChange({ events, repairs, spawns }: NewEvents): object[] {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return [];
  const revision = events.reduce((highest, event) => Math.max(highest, revisionOf(event)), 1);
  const { treeId: id, seq, hash } = last;
  return [{ id, expected: first.seq - 1, expectedHash: first.prevHash, repairs, seq, hash, revision, spawns }];
}

/** Takes the new events of each tree, and returns the ids of the trees that were written. */
export async function append(db: Queryable, trees: readonly NewEvents[], rows: ProjectionRows): Promise<Set<string>> {
  const heads = trees.flatMap(headChange);
  if (heads.length === 0) return new Set();
  const kinds = ENTITY_KINDS.filter((kind) => rows.byKind.has(kind));
  const values = [
    JSON.stringify(heads),
    `[${trees.flatMap(({ envelopes }) => envelopes).join(',')}]`,
    trees.flatMap(({ dataJson }) => dataJson).join('\n'),
    ...kinds.flatMap((kind) => rows.values(kind)),
  ];
  const erases = trees.some(erasesTree);
  const updated = await db.query<{ id: string }>(appendStatement(kinds, erases), values);
  return new Set(updated.map(({ id }) => id));
}
