import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Momoa from '@humanwhocodes/momoa';
import JSON5 from 'json5';
import type * as Yaml from 'yaml';
import { isRecord } from '#domain/json';
import { ConfigError } from './configError.js';
import { absolutePath } from './source.js';

const DEFAULT_NAMES = ['offshoot.json5', 'offshoot.json', 'offshoot.yaml', 'offshoot.yml'];
const MAX_BYTES = 1024 * 1024;

// Loading is synchronous, and a start should pay only for the format that it reads.
const require = createRequire(import.meta.url);
export const yaml = (): typeof Yaml => require('yaml') as typeof Yaml;
export const json5Tree = (text: string): Momoa.ValueNode =>
  (require('@humanwhocodes/momoa') as typeof Momoa).parse(text, { mode: 'json5' }).body;

export const isYaml = (file: string): boolean => /\.ya?ml$/i.test(file);
export const memberName = ({ name }: Momoa.MemberNode): string => (name.type === 'String' ? name.value : name.name);

export function findConfigFile(env: NodeJS.ProcessEnv, cwd: string): string | null {
  if (env.OFFSHOOT_CONFIG) return absolutePath(env.OFFSHOOT_CONFIG, cwd, env);
  const found = DEFAULT_NAMES.filter((name) => existsSync(join(cwd, name)));
  if (found.length > 1) {
    throw new ConfigError(null, [`${cwd} has ${found.join(' and ')}: keep one, or name it in OFFSHOOT_CONFIG`]);
  }
  return found[0] === undefined ? null : join(cwd, found[0]);
}

interface LineWarning {
  line: number;
  text: string;
}

/** The last value holds, as it does for OpenClaw and Hermes. */
const REPEATED_KEY = 'repeats a key, so its earlier value is NOT used';
const UNKNOWN_TAG = 'has a tag that is NOT applied, such as !include: put the value itself there';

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
    throw new ConfigError(file, [(error as Error).message]);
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

/** Their messages hold a part of the value. */
const QUOTING_ERRORS = new Set<Yaml.ErrorCode>(['TAG_RESOLVE_FAILED', 'BAD_DQ_ESCAPE']);

function parseYaml(text: string): { data: unknown; warnings: LineWarning[] } {
  const lineCounter = new (yaml().LineCounter)();
  const document = yaml().parseDocument(text.replace(/\r\n?/g, '\n'), {
    merge: true,
    lineCounter,
    prettyErrors: false,
  });
  const fail = (message: string, offset = 0): never => {
    const { line, col } = lineCounter.linePos(offset);
    // What follows a colon quotes the file, which may hold keys.
    throw new Error(`${message.split(/\b: /)[0]} at line ${line}, column ${col}`);
  };
  const fault = document.errors.find((error) => error.code !== 'DUPLICATE_KEY');
  if (fault)
    fail(QUOTING_ERRORS.has(fault.code) ? 'A value with a ! or a \\ needs single quotes' : fault.message, fault.pos[0]);
  const alias = unresolvedAlias(document);
  if (alias) fail('A value that starts with * needs quotes, or an earlier anchor', alias.range?.[0]);
  yaml().visit(document, { Scalar: (_, node) => keepDigits(node) });
  const warnings = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')].map(
    ({ code, pos }) => ({
      line: lineCounter.linePos(pos[0]).line,
      text: code === 'DUPLICATE_KEY' ? REPEATED_KEY : UNKNOWN_TAG,
    }),
  );
  return { data: document.toJS() ?? {}, warnings };
}

/** The library's own error for one has its text, which may be a password, and not its line. */
function unresolvedAlias(document: Yaml.Document): Yaml.Alias | undefined {
  const anchors = new Set<string | undefined>();
  let found: Yaml.Alias | undefined;
  yaml().visit(document, {
    Value: (_, node) => void anchors.add(node.anchor),
    Alias(_, node) {
      if (!anchors.has(node.source)) found ??= node;
    },
  });
  return found;
}

/** An id such as Discord's has more digits than a number holds, so it stays text. */
function keepDigits(node: Yaml.Scalar): void {
  if (/^[-+]?\d+$/.test(node.source ?? '') && !Number.isSafeInteger(node.value)) node.value = node.source;
}

function parseJson5(text: string): { data: unknown; warnings: LineWarning[] } {
  if (text.trim() === '') return { data: {}, warnings: [] };
  return {
    data: JSON5.parse(text),
    warnings: repeatsIn(json5Tree(text)).map((line) => ({ line, text: REPEATED_KEY })),
  };
}

function repeatsIn(node: Momoa.ValueNode): number[] {
  if (node.type === 'Array') return node.elements.flatMap((element) => repeatsIn(element.value));
  if (node.type !== 'Object') return [];
  const seen = new Set<string>();
  return node.members.flatMap((member) => {
    const own = seen.has(memberName(member)) ? [member.loc.start.line] : [];
    seen.add(memberName(member));
    return [...own, ...repeatsIn(member.value)];
  });
}
