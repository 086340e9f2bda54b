import { isRecord } from '#domain/json';
import type { Source } from './source.js';
import { keyName, type KeyPath } from './keyPaths.js';

const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;
const MAX_DEPTH = 32;

/**
 * Fills in `${VAR}` and OpenClaw's `{source: "env", id}`, and drops keys that are `null`. A value that needs an unset
 * variable becomes a symbol named after it. No schema accepts one, so it is an error only where the value is used.
 */
export function expandVariables(value: unknown, source: Source, path: KeyPath = []): unknown {
  if (path.length > MAX_DEPTH) source.fail(keyName(path.slice(0, 3)), `is nested more than ${MAX_DEPTH} levels deep`);
  if (typeof value === 'string') return expandText(value, source);
  if (Array.isArray(value)) return value.map((item, index) => expandVariables(item, source, [...path, index]));
  if (!isRecord(value)) return value;
  if (value.source === 'env' && typeof value.id === 'string') return source.variable(value.id) ?? Symbol(value.id);
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, item]) => item !== null)
      .map(([key, item]) => [key, expandVariables(item, source, [...path, key])]),
  );
}

function expandText(text: string, source: Source): string | symbol {
  const unset: string[] = [];
  const expanded = text.replace(REFERENCE, (reference, escape: string, name: string) => {
    if (escape) return reference.slice(1);
    const value = source.variable(name);
    if (value === undefined) unset.push(name);
    return value ?? '';
  });
  return unset[0] === undefined ? expanded : Symbol(unset[0]);
}

/** Adds OpenClaw's `env` and `env.vars`. The process's own variables win, unless they are empty. */
export function withFileVariables(env: NodeJS.ProcessEnv, block: unknown): NodeJS.ProcessEnv {
  if (!isRecord(block)) return env;
  const declared = Object.entries({ ...block, ...(isRecord(block.vars) && block.vars) });
  const literal = declared.filter(
    (entry): entry is [string, string] => typeof entry[1] === 'string' && !entry[1].includes('${'),
  );
  const isSet = (name: string): boolean => Object.hasOwn(env, name) && Boolean(env[name]?.trim());
  return { ...env, ...Object.fromEntries(literal.filter(([name]) => !isSet(name))) };
}
