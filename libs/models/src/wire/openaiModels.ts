import type { ThinkingLevel } from '#domain/model';

const LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh'];

/** The efforts that each family accepts, lowest first; any other is a 400. The first match counts. */
const FAMILIES: readonly [id: RegExp, efforts: readonly string[]][] = [
  [/^(?:gpt-[34]|chatgpt-|gpt-5-chat)/, []],
  [/^gpt-5-pro/, ['high']],
  [/^gpt-5\.\d+-pro/, ['medium', 'high', 'xhigh']],
  [/^(?:o\d+(?:-|$)|gpt-5(?:\.1)?-codex)/, ['low', 'medium', 'high']],
  [/^gpt-5(?:-|$)/, ['minimal', 'low', 'medium', 'high']],
  [/^gpt-5\.1(?:-|$)/, ['none', 'low', 'medium', 'high']],
  [/^gpt-5\.\d+-codex/, ['low', 'medium', 'high', 'xhigh']],
  [/^gpt-5\./, ['none', 'low', 'medium', 'high', 'xhigh']],
  [/^gpt-\d/, ['low', 'medium', 'high', 'xhigh']],
];

/** What compatible servers have in common. */
const COMMON_EFFORTS = ['low', 'medium', 'high'];

const effortsOf = (id: string): readonly string[] | undefined => FAMILIES.find(([family]) => family.test(id))?.[1];

export const isOpenaiReasoner = (id: string): boolean => Boolean(effortsOf(id)?.length);

/** The lowest effort that the model accepts at or above the level, else its highest. `undefined` sends none. */
export function reasoningEffort(id: string, level: ThinkingLevel | null): string | undefined {
  const known = effortsOf(id);
  if (level === null || (level === 'off' && !known)) return undefined;
  const efforts = known ?? COMMON_EFFORTS;
  const wanted = LEVELS.indexOf(level === 'off' ? 'none' : level);
  return efforts.find((effort) => LEVELS.indexOf(effort) >= wanted) ?? efforts.at(-1);
}
