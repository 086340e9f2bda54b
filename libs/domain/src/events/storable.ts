const isStorableText = (text: string): boolean => text.isWellFormed() && !text.includes('\0');

const storableText = (text: string): string => text.toWellFormed().replaceAll('\0', '\uFFFD');

function isStorable(value: unknown): boolean {
  if (typeof value === 'string') return isStorableText(value);
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return true;
  if (Array.isArray(value)) return value.every(isStorable);
  return Object.keys(value).every((key) => isStorableText(key) && isStorable((value as Record<string, unknown>)[key]));
}

function repair(value: unknown): unknown {
  if (typeof value === 'string') return storableText(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(repair);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [storableText(key), repair(each)]));
}

/** Postgres cannot hold U+0000, and RFC 8785 can hash neither half a surrogate pair nor `1e999`. */
export const storable = <Value>(value: Value): Value => (isStorable(value) ? value : (repair(value) as Value));
