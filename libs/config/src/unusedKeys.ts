import { isRecord } from '#domain/json';
import { childrenOf, isEmpty, keyName, type KeyPath, type KeyValue } from './keyPaths.js';
import { didYouMean } from './nearestName.js';
import { fileSchema } from './schema/file.js';
import { knownKeysAt } from './schema/knownKeys.js';
import type { Source } from './source.js';

/** Under an unknown key, these mean that the operator wanted something kept from an agent. */
const RESTRICTION = /^(den(y|ied)|allow$|sandbox$|blocklist|disabled_?tool|(platform_)?toolsets$)/i;

/** Reports what the schema left out of `written`: OpenClaw's and Hermes's keys in one warning, others in one each. */
export function reportUnusedKeys(written: unknown, read: unknown, source: Source): void {
  const unused: string[] = [];
  for (const { path, value } of leftOut(written, read, [])) {
    const name = String(path.at(-1));
    if (name === '$include') source.fail(keyName(path), 'is not supported: put the included settings here');
    const known = knownKeysAt(fileSchema, path.slice(0, -1));
    if (known === null || known.includes(name)) {
      unused.push(keyName(path));
      continue;
    }
    source.warn(keyName(path), `unknown key, so it is ignored${properPlace(name) ?? didYouMean(name, known)}`);
    for (const key of restrictionsIn(value, path)) {
      source.warn(
        key,
        'this restriction is NOT enforced; use the top-level tools.allow and tools.deny, or agents.defaults.sandbox',
      );
    }
  }
  if (unused.length > 0) {
    source.warnings.add(
      `${source.file ?? 'The configuration'} has keys that Offshoot does not use: ${unused.join(', ')}`,
    );
  }
}

/** Messages and docs often name these sections without their path. */
function properPlace(name: string): string | undefined {
  if (name === 'subagents' || name === 'sandbox') return `; did you mean "agents.defaults.${name}"?`;
  return undefined;
}

function leftOut(written: unknown, read: unknown, path: KeyPath): KeyValue[] {
  if (!isRecord(read) && !Array.isArray(read)) return [];
  const kept = new Map(childrenOf(read));
  return childrenOf(written).flatMap(([key, value]) =>
    kept.has(key) ? leftOut(value, kept.get(key), [...path, key]) : [{ path: [...path, key], value }],
  );
}

function restrictionsIn(value: unknown, path: KeyPath): string[] {
  if (RESTRICTION.test(String(path.at(-1))) && !isEmpty(value)) return [keyName(path)];
  return childrenOf(value).flatMap(([key, child]) => restrictionsIn(child, [...path, key]));
}
