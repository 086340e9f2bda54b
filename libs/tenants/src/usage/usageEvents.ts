import { authorName } from '#domain/model';

/** The events that add to a bill or a budget. */
export const COUNTED_TYPES: readonly string[] = [
  'run.progressed',
  'attempt.billed',
  'context.summarised',
  'run.spawned',
];

/**
 * A row for each model call, and one without a model for each sub-agent run. `ranges` is a table of `tree_id`, the
 * tree's `session_key`, and the `seq`s `after` and `through` which to read its log.
 */
export const usageEventsIn = (ranges: string): string => `
  SELECT r.tree_id, e.seq, e.tenant, e.at, billed.model, split_part(e.session_key, ':', 2) AS agent_id,
    split_part(r.session_key, ':', 2) AS root_agent_id, r.session_key, run.metadata,
    coalesce(u.input, 0)::bigint AS input, coalesce(u.output, 0)::bigint AS output,
    coalesce(u."cacheRead", 0)::bigint AS cache_read, coalesce(u."cacheWrite", 0)::bigint AS cache_write,
    u."costUsd" AS cost_usd, coalesce(u.estimated, false) AS estimated
  FROM ${ranges} AS r
  CROSS JOIN LATERAL (
    SELECT * FROM events WHERE tree_id = r.tree_id AND seq > r.after AND seq <= r.through
      AND type IN (${COUNTED_TYPES.map((type) => `'${type}'`).join(', ')})
    OFFSET 0
  ) AS e
  CROSS JOIN json_to_record(CASE WHEN json_typeof(e.data) = 'object' THEN e.data END) AS d(model json, usage json, depth int)
  CROSS JOIN json_to_record(d.usage)
    AS u(input numeric, output numeric, "cacheRead" numeric, "cacheWrite" numeric, "costUsd" numeric, estimated boolean)
  CROSS JOIN LATERAL (
    SELECT coalesce((d.model->>'provider') || '/' || (d.model->>'id'), d.model #>> '{}',
      CASE WHEN u.input + u.output > 0 THEN '${authorName(null)}' END) AS model
  ) AS billed
  LEFT JOIN LATERAL (
    SELECT metadata FROM runs WHERE id = e.run_id::text AND (tree_id = r.tree_id) IS TRUE AND billed.model IS NOT NULL LIMIT 1
  ) AS run ON true
  WHERE billed.model IS NOT NULL OR d.depth > 0`;
