// Conditions that fit exactly one index. Plans are made for any value, and from what trees are typically like: left a
// choice, the planner may walk a whole tree or tenant to find one row.

/** For `events_by_session`, `events_that_cut` and `runs_ended`. */
export const keyInTree = (column: string, tree: string, key: string): string =>
  `tree_id::text || ${column} = ${tree}::uuid::text || ${key}::text`;

/** For `sessions_by_key`. */
export const keyInTenant = (tenant: string, key: string): string =>
  `s.tenant || ' ' || s.id = ${tenant} || ' ' || ${key}`;

/** A condition that no index is to serve. */
export const unindexed = (condition: string): string => `(${condition}) IS TRUE`;

/** Narrows a look-up by id to one tree. Some ids are unique across trees, and lead their primary key. */
export function withinTree(table: string, tree: string): string {
  const condition = `tree_id = ${tree}`;
  return ['runs', 'items', 'delegations'].includes(table) ? unindexed(condition) : condition;
}

/** One entity by its primary key. */
export const rowById = (table: string, tree: string, id: string): string =>
  `SELECT * FROM ${table} WHERE id = ${id} AND ${withinTree(table, tree)} LIMIT 1`;

export const IS_SPAWNING_PAUSED = '(SELECT spawning_paused FROM deployment WHERE only_row)';

/** True from the moment of the erasure, while the tree's rows may still be there. */
export const isErased = (tree: string): string => `EXISTS (SELECT FROM erasures WHERE erasures.tree_id = ${tree})`;
