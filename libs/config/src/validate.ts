import type { z } from 'zod';
import { ConfigError } from './configError.js';
import { keyName } from './tree.js';

/** The checked value, or a `ConfigError` with every fault. Values are never quoted: they may be secrets. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, file: string | null): T {
  // Each schema runs once, so compiling it would only slow the start.
  const result = schema.safeParse(value, { reportInput: true, jitless: true });
  if (result.success) return result.data;
  throw new ConfigError(file, result.error.issues.flatMap(describe));
}

function describe(issue: z.core.$ZodIssue): string[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `${keyName([...issue.path, key])}: unknown key`);
  }
  return [`${keyName(issue.path)}: ${causeOf(issue)}`];
}

function causeOf(issue: z.core.$ZodIssue): string {
  if (typeof issue.input === 'symbol') return `the environment variable ${issue.input.description ?? ''} is not set`;
  if (issue.code === 'invalid_key') return issue.issues[0]?.message ?? issue.message;
  if (issue.input === undefined) return 'is required';
  return issue.message;
}
