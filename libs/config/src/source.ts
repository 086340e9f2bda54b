import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ConfigError } from './configError.js';

/** Where a configuration comes from, and what there is to say about it. */
export class Source {
  readonly warnings = new Set<string>();

  constructor(
    readonly env: NodeJS.ProcessEnv,
    private readonly cwd: string,
    readonly file: string | null,
  ) {}

  /** An empty variable counts as unset: that is what compose files pass for one. */
  variable(name: string): string | undefined {
    const value = Object.hasOwn(this.env, name) ? this.env[name]?.trim() : undefined;
    return value === '' ? undefined : value;
  }

  /** A path in the file is relative to the file. */
  path(path: string): string {
    return absolutePath(path, this.file === null ? this.cwd : dirname(this.file), this.env);
  }

  /** For a value that may also be a bare name, such as a program on `PATH` or a volume of a container engine. */
  nameOrPath(value: string): string {
    return /^[.~]|\//.test(value) ? this.path(value) : value;
  }

  warn(key: string, text: string): void {
    this.warnings.add(`${key}: ${text}`);
  }

  fail(key: string, text: string): never {
    throw new ConfigError(this.file, [`${key}: ${text}`]);
  }

  /** The value of a setting that has several keys. Those that are set must agree. */
  singleValue<T>(byKey: Record<string, T | undefined>): T | undefined {
    const [first, ...others] = Object.entries(byKey).filter(([, value]) => value !== undefined);
    const conflicting = others.find(([, value]) => !isDeepStrictEqual(value, first?.[1]));
    if (first && conflicting) this.fail(first[0], `conflicts with ${conflicting[0]}; keep one of them`);
    return first?.[1];
  }
}

export function absolutePath(path: string, base: string, env: NodeJS.ProcessEnv): string {
  const fromHome = path === '~' || path.startsWith('~/');
  return resolve(base, fromHome ? join(env.HOME ?? homedir(), path.slice(1)) : path);
}
