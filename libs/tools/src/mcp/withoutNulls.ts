const BLOCK_PARTS = new Set(['content', 'resource', 'annotations']);

/** A call's result less the `null`s that some servers write for absent fields, which the SDK refuses. Its data keeps them. */
export function withoutNulls<Result extends Record<string, unknown>>(result: Result): Result {
  return dropNulls(result.content === null ? { ...result, content: [] } : result) as Result;
}

function dropNulls(part: unknown): unknown {
  if (Array.isArray(part)) return part.map(dropNulls);
  if (typeof part !== 'object' || part === null) return part;
  const fields = Object.entries(part).filter(([, value]) => value !== null);
  return Object.fromEntries(fields.map(([name, value]) => [name, BLOCK_PARTS.has(name) ? dropNulls(value) : value]));
}
