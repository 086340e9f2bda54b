import { usageEventsIn } from './usageEvents.js';

const COLUMNS = `tenant, at, model, agent_id, root_agent_id, session_key, metadata,
  input, output, cache_read, cache_write, cost_usd, estimated`;

/** Whether an entry or a call is of that minute since 1970, in a tree that is not erased. */
const isReadableIn = (minute: number): string =>
  `at >= to_timestamp(${minute * 60}) AND at < to_timestamp(${(minute + 1) * 60}) AND session_key IS NOT NULL`;

function callsIn(minute: number, ofTenant: string): string {
  const ranges = `(
    SELECT tree_id, session_key, min(seq) - 1 AS after, max(coalesce(last_seq, seq)) AS through FROM usage_entries
    WHERE ${ofTenant} AND ${isReadableIn(minute)} AND model IS NOT NULL GROUP BY tree_id, session_key)`;
  return `SELECT ${COLUMNS} FROM (${usageEventsIn(ranges)}) AS calls WHERE ${isReadableIn(minute)}`;
}

/**
 * A table of usage in which no row has calls on both sides of one of `times`: a minute that a time falls in is read
 * from the logs, call by call. That of an erased tree cannot be, and stays one row. `ofTenant` is a condition in SQL.
 */
export function usageSplitAt(times: readonly Date[], ofTenant: string): string {
  const inMinutes = times.map((time) => time.getTime() / 60_000);
  const minutes = [...new Set(inMinutes.filter((time) => !Number.isInteger(time)).map(Math.floor))];
  const conditions = [ofTenant, ...minutes.map((minute) => `NOT (${isReadableIn(minute)})`)];
  const whole = `SELECT ${COLUMNS} FROM usage_entries WHERE ${conditions.join(' AND ')}`;
  return `(${[whole, ...minutes.map((minute) => callsIn(minute, ofTenant))].join(' UNION ALL ')})`;
}
