import type { Message, ModelRequest } from '#domain/model';
import { parseDirectives, type Directive } from './directives.js';

const LABEL = '[offline/scripted]';
const TASK = '[Subagent Task]';
const RESULT = '[Subagent Result]';
const ECHO_CHARS = 200;
const QUOTE_CHARS = 2_000;

/** What the scripted model does in its next reply. The transcript alone says how far the script has come. */
export function nextStep({ messages, toolChoice }: ModelRequest): Directive[] {
  const start = messages.findLastIndex(isScript);
  const script = messages[start]?.text ?? '';
  const since = messages.slice(start + 1);
  const { rounds, ending } = splitIntoRounds(parseDirectives(script));

  const replies = since.filter((message) => message.role === 'assistant');
  const round = rounds[replies.filter((reply) => reply.calls.length > 0).length];
  if (round && toolChoice === 'auto') return round;

  const hasEnded = replies.some((reply) => reply.calls.length === 0);
  if (hasEnded && since.some(isResult)) return [{ kind: 'say', text: report(script, since) }];
  return ending.some(({ kind }) => kind === 'say') ? ending : [...ending, { kind: 'say', text: report(script, since) }];
}

const isResult = (message: Message): boolean => message.role === 'user' && message.text.startsWith(RESULT);

/** A steer takes over only if it brings directives of its own. */
function isScript(message: Message): boolean {
  if (message.role !== 'user' || isResult(message) || message.text.startsWith('[Notice]')) return false;
  return !message.text.startsWith('[Steer') || parseDirectives(message.text).length > 0;
}

/** A round ends with its tool call. Spawns in a row share one, so that the children start together. */
function splitIntoRounds(directives: Directive[]): { rounds: Directive[][]; ending: Directive[] } {
  const isSpawn = (directive?: Directive): boolean => directive?.kind === 'call' && directive.name === 'sessions_spawn';
  const rounds: Directive[][] = [];
  let start = 0;
  for (const [index, directive] of directives.entries()) {
    if (directive.kind !== 'call' || (isSpawn(directive) && isSpawn(directives[index + 1]))) continue;
    rounds.push(directives.slice(start, index + 1));
    start = index + 1;
  }
  return { rounds, ending: directives.slice(start) };
}

function report(script: string, since: readonly Message[]): string {
  const results = since.filter(isResult).map((result) => shorten(result.text.slice(RESULT.length), QUOTE_CHARS));
  if (results.length > 0) return `${LABEL} Results received: ${results.length}\n\n${results.join('\n\n')}`;
  const output = since.findLast((message) => message.role === 'tool');
  if (output) return `${LABEL} ${output.name} returned: ${shorten(output.text, QUOTE_CHARS)}`;
  const asked = script.startsWith(TASK) ? script.slice(TASK.length) : script;
  return `${LABEL} Test mode, no model was called. Received: ${shorten(asked, ECHO_CHARS)}`;
}

function shorten(text: string, limit: number): string {
  const trimmed = text.trim();
  return trimmed.length > limit ? `${trimmed.slice(0, limit).toWellFormed()}…` : trimmed;
}
