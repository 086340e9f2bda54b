import type * as Momoa from '@humanwhocodes/momoa';
import JSON5 from 'json5';
import { loadParser, REPEATED_KEY, type ParsedText } from './format.js';

export const json5Tree = (text: string): Momoa.ValueNode =>
  (loadParser('@humanwhocodes/momoa') as typeof Momoa).parse(text, { mode: 'json5' }).body;

export const memberName = ({ name }: Momoa.MemberNode): string => (name.type === 'String' ? name.value : name.name);

export function parseJson5(text: string): ParsedText {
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
