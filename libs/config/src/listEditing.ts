import type { ValueNode } from '@humanwhocodes/momoa';
import { json5Tree, memberName } from './formats/json5.js';
import { yaml } from './formats/yaml.js';
import type { KeyPath } from './keyPaths.js';

// Both editors return `null` unless `expected` is written at that place: a `${VAR}` or a YAML alias is left alone.

export function removeJson5Item(text: string, path: KeyPath, index: number, expected: string): string | null {
  const list = path.reduce(json5Child, json5Tree(text));
  const item = list?.type === 'Array' ? json5Child(list, index) : list;
  if (item?.type !== 'String' || item.value !== expected) return null;
  const { start, end } = item.loc;
  if (item === list) return splice(text, start.offset, end.offset, '[]');
  return cutWithComma(text, start.offset, end.offset, /(?:\s|\/\/.*|\/\*[^]*?\*\/)/y);
}

export function removeYamlItem(text: string, path: KeyPath, index: number, expected: string): string | null {
  const { parseDocument, isScalar, isSeq } = yaml();
  const list = parseDocument(text).getIn(path, true);
  const item = isSeq(list) ? list.items[index] : list;
  if (!isScalar(item) || item.value !== expected || !item.range || item.anchor) return null;
  const [start, end] = item.range;
  if (!isSeq(list)) return splice(text, start, end, '[]');
  if (list.flow) return cutWithComma(text, start, end, /\s|#.*/y);
  const dash = text.lastIndexOf('-', start - 1);
  // An item below its dash may have a comment in between, with a hyphen of its own.
  if (!/^ *- +$/.test(text.slice(text.lastIndexOf('\n', start) + 1, start))) return null;
  // The extra indent is for a list whose dashes stand right under its key.
  return list.items.length === 1 ? splice(text, dash, end, '  []') : cut(text, dash, end);
}

function json5Child(node: ValueNode | undefined, key: PropertyKey): ValueNode | undefined {
  if (node?.type === 'Array') return node.elements[Number(key)]?.value;
  return node?.type === 'Object' ? node.members.findLast((member) => memberName(member) === key)?.value : undefined;
}

/** Cuts an item of a bracketed list, and the comma after it. `filler` matches one space or comment. */
function cutWithComma(text: string, start: number, end: number, filler: RegExp): string {
  let next = end;
  for (filler.lastIndex = end; filler.test(text);) next = filler.lastIndex;
  if (text[next] === ',') return cut(splice(text, next, next + (text[next + 1] === ' ' ? 2 : 1), ''), start, end);
  // Plain JSON allows no comma before the bracket. After a comment the file is not plain JSON, and the comma may stay.
  const before = text.slice(0, start).trimEnd();
  const comma = before.length - 1;
  const rest = cut(text, start, end);
  if (!before.endsWith(',')) return rest;
  return splice(rest, comma, text.slice(comma, start).includes('\n') ? comma + 1 : start, '');
}

/** Cuts a stretch of text, and its line too if nothing else is on it. */
function cut(text: string, start: number, end: number): string {
  const lineStart = text.lastIndexOf('\n', start) + 1;
  const lineEnd = text.indexOf('\n', end) + 1 || text.length;
  const isAlone = (text.slice(lineStart, start) + text.slice(end, lineEnd)).trim() === '';
  return isAlone ? splice(text, lineStart, lineEnd, '') : splice(text, start, end, '');
}

const splice = (text: string, start: number, end: number, insert: string): string =>
  text.slice(0, start) + insert + text.slice(end);
