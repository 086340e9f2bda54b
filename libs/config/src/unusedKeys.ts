import type { Source } from './source.js';
import { childrenOf, isRecord, keyName, type KeyPath } from './tree.js';

/** Keys whose presence means that the operator wanted something kept from an agent. */
const RESTRICTION =
  /^(den(y|ied)|sandbox$|blocklist|disabled_?tool|(platform_)?toolsets$|sendPolicy$|visibility$|inherit_mcp)/i;

/** Names in one warning what the schema left out of `written`. A restriction among it gets a warning of its own. */
export function reportUnusedKeys(written: unknown, read: unknown, source: Source): void {
  const unused = leftOut(written, read, []);
  for (const { path, value } of unused) {
    if (path.at(-1) === '$include') source.fail(keyName(path), 'is not supported: put the included settings here');
    // Nothing arrives by a channel that is not there, so its restrictions have nothing to restrict.
    if (path[0] === 'channels') continue;
    for (const key of restrictionsIn(value, path)) {
      source.warn(key, 'this restriction is NOT enforced; use tools.allow, tools.deny or sandbox');
    }
  }
  if (unused.length > 0) {
    const names = unused.map(({ path }) => keyName(path)).join(', ');
    source.warnings.add(`${source.file ?? 'The configuration'} has keys that Offshoot does not use: ${names}`);
  }
}

function leftOut(written: unknown, read: unknown, path: KeyPath): { path: KeyPath; value: unknown }[] {
  if (!isRecord(read) && !Array.isArray(read)) return [];
  const kept = new Map(childrenOf(read));
  return childrenOf(written).flatMap(([key, value]) =>
    kept.has(key) ? leftOut(value, kept.get(key), [...path, key]) : [{ path: [...path, key], value }],
  );
}

function restrictionsIn(value: unknown, path: KeyPath): string[] {
  const isEmpty = typeof value === 'object' && childrenOf(value).length === 0;
  if (RESTRICTION.test(String(path.at(-1))) && !isEmpty) return [keyName(path)];
  return childrenOf(value).flatMap(([key, child]) => restrictionsIn(child, [...path, key]));
}
