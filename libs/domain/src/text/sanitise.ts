import { tryParseJson } from '../json.js';
import { redactCredentials } from './redact.js';

const THINKING = 'think|thinking|thought|antthinking';
const INTERNAL = `${THINKING}|relevant[-_]memories|(?:minimax:)?(?:tool|function)_calls?|invoke`;

const tagPattern = (names: string): RegExp => new RegExp(`<(/?)(${names})(?:\\s[^<>]{0,500}?)?(/?)>`, 'gi');
const THINKING_TAG = tagPattern(THINKING);
const INTERNAL_TAG = tagPattern(INTERNAL);
const OPENING_THOUGHT = new RegExp(`^\\s*<(${THINKING})>[^]*?</\\1>`, 'i');

const CODE = /```[^]*?```|`[^`\n]+`/g;
const CONTROL_TOKEN = /<[|｜][^<>|｜\n]{1,100}[|｜]>/g;

/** Tool traffic that was flattened to text for a model without tools. A result runs to the next marker. */
const SCAFFOLDING = [
  /\[Tool Call:[^\]\n]{0,300}\](?:\s{0,8}Arguments:[^\n]*(?:\n[ \t}\]][^\n]*){0,1000})?\n?/gi,
  /\[Tool Result[^\]\n]{0,300}\][^]*?(?=\[Tool (?:Call|Result)|$)/gi,
  /\[Historical context:[^\]]{0,500}\]\n?/gi,
];

/** What a model said aloud. This is a run's result, so a tag that is only mentioned, or is in code or JSON, stays. */
export function visibleText(text: string): string {
  if (!text.includes('<')) return text.trim();
  const answer = text.replace(OPENING_THOUGHT, '');
  if (tryParseJson(answer) !== undefined) return answer.trim();
  const spoken = dropBlocks(text, THINKING_TAG, (before) => before.trim() === '');
  const isCode = codeTest(spoken);
  return spoken.replace(CONTROL_TOKEN, (token, index: number) => (isCode(index) ? token : '')).trim();
}

/** Text that is fit to be recalled: without a model's inner workings, and without credentials. */
export function sanitise(text: string): string {
  const untagged = dropBlocks(text.replace(CONTROL_TOKEN, ''), INTERNAL_TAG, () => true);
  return redactCredentials(SCAFFOLDING.reduce((rest, pattern) => rest.replace(pattern, ''), untagged)).trim();
}

/** Drops each tagged block outside code. `dropsUnclosed` decides on one that never ends, from the text before it. */
function dropBlocks(text: string, tags: RegExp, dropsUnclosed: (before: string) => boolean): string {
  const isCode = codeTest(text);
  let kept = '';
  let from = 0;
  let block: { name: string; start: number } | null = null;
  for (const { 0: tag, 1: closing, 2: written = '', 3: selfClosing, index } of text.matchAll(tags)) {
    const name = written.toLowerCase();
    if (block === null) {
      if (isCode(index)) continue;
      kept += text.slice(from, index);
      if (!closing && !selfClosing) block = { name, start: index };
    } else if (closing && name === block.name) {
      block = null;
    }
    from = index + tag.length;
  }
  if (block === null) return kept + text.slice(from);
  return dropsUnclosed(kept) ? kept : kept + text.slice(block.start);
}

/** Tells whether a position lies in Markdown code. Positions must be asked in rising order. */
function codeTest(text: string): (index: number) => boolean {
  const spans = text.matchAll(CODE);
  let span = spans.next().value;
  return (index) => {
    while (span && span.index + span[0].length <= index) span = spans.next().value;
    return span !== undefined && span.index < index;
  };
}
