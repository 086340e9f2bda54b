import type * as Yaml from 'yaml';
import { loadParser, REPEATED_KEY, type ParsedText } from './format.js';

export const yaml = (): typeof Yaml => loadParser('yaml') as typeof Yaml;

const UNKNOWN_TAG = 'has a tag that is NOT applied, such as !include: put the value itself there';

/** Their messages hold a part of the value. */
const QUOTING_ERRORS = new Set<Yaml.ErrorCode>(['TAG_RESOLVE_FAILED', 'BAD_DQ_ESCAPE']);

export function parseYaml(text: string): ParsedText {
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
