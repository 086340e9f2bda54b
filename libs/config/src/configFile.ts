import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRecord } from '#domain/json';
import { ConfigError } from './configError.js';
import { fileFault } from './fileFault.js';
import type { LineWarning } from './formats/format.js';
import { parseJson5 } from './formats/json5.js';
import { parseYaml } from './formats/yaml.js';
import { absolutePath } from './source.js';

const DEFAULT_NAMES = ['offshoot.json5', 'offshoot.json', 'offshoot.yaml', 'offshoot.yml'];
const MAX_BYTES = 1024 * 1024;

export const isYaml = (file: string): boolean => /\.ya?ml$/i.test(file);

export function findConfigFile(env: NodeJS.ProcessEnv, cwd: string): string | null {
  if (env.OFFSHOOT_CONFIG) return absolutePath(env.OFFSHOOT_CONFIG, cwd, env);
  const found = DEFAULT_NAMES.filter((name) => existsSync(join(cwd, name)));
  if (found.length > 1) {
    throw new ConfigError(null, [`${cwd} has ${found.join(' and ')}: keep one, or name it in OFFSHOOT_CONFIG`]);
  }
  return found[0] === undefined ? null : join(cwd, found[0]);
}

export interface ParsedFile {
  data: Record<string, unknown>;
  warnings: LineWarning[];
  isBlank: boolean;
}

export function parseFile(file: string): ParsedFile {
  try {
    const text = readText(file);
    const { data, warnings } = isYaml(file) ? parseYaml(text) : parseJson5(text);
    if (!isRecord(data)) throw new Error('must hold an object of settings');
    return { data, warnings, isBlank: text.trim() === '' };
  } catch (error) {
    throw new ConfigError(file, [fileFault(error)]);
  }
}

function readText(file: string): string {
  const bytes = readFileSync(file);
  if (bytes.length > MAX_BYTES) throw new Error('is larger than 1 MiB');
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('is not UTF-8 text: save it as UTF-8');
  }
}
