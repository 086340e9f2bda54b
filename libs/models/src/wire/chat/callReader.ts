import { z } from 'zod';
import { tryParseJson } from '#domain/json';
import type { ToolCall } from '#domain/model';
import type { ReplyBuilder } from '../../replyBuilder.js';
import { optionalArguments, optionalCount, optionalText } from '../frames.js';

export const callDelta = z.object({
  index: optionalCount,
  id: optionalText,
  function: z.object({ name: optionalText, arguments: optionalArguments }).nullish(),
  extra_content: z.record(z.string(), z.unknown()).nullish(),
});

type CallDelta = z.infer<typeof callDelta>;

interface StreamedCall extends ToolCall {
  /** In the reply. Absent while the call only repeats an earlier one. */
  position?: number;
  extra?: object;
}

/** Servers leave indexes out, repeat them, or change them within a call, and different calls may share an id. */
export function callReader(
  reply: ReplyBuilder,
  keepExtra: (position: number, extra: object) => void,
): (piece: CallDelta) => void {
  const byIndex = new Map<number, StreamedCall>();
  const kept: StreamedCall[] = [];
  let latest: StreamedCall | undefined;

  function callOf(piece: CallDelta): StreamedCall {
    const { index, function: part } = piece;
    const known = byIndex.get(index ?? -1);
    if (known && (!part?.name || (index != null && !startsAnother(known, piece)))) return known;
    if (latest && continues(latest, piece)) return latest;
    latest = { id: '', name: '', arguments: '' };
    byIndex.set(index ?? -1, latest);
    return latest;
  }

  /** LocalAI sends a call again under a new index, and it must not run twice. */
  const isRepeat = ({ id, name, arguments: args }: ToolCall): boolean =>
    id !== '' && kept.some((other) => other.id === id && other.name === name && other.arguments.startsWith(args));

  return (piece) => {
    const { id, function: part, extra_content: extra } = piece;
    const call = callOf(piece);
    call.id ||= reply.count(id ?? '');
    call.name ||= reply.count(part?.name ?? '');
    // A server that opens a call with an empty object sends the arguments after it.
    if (call.arguments === '{}' && part?.arguments?.trim()) call.arguments = '';
    call.arguments += reply.count(part?.arguments ?? '');
    if (extra) reply.count(JSON.stringify((call.extra = extra)));
    if (call.position === undefined && isRepeat(call)) return;
    call.position ??= kept.push(call) - 1;
    Object.assign(reply.callAt(call.position), { id: call.id, name: call.name, arguments: call.arguments });
    if (call.extra) keepExtra(call.position, call.extra);
  };
}

/** Whether a piece with a name, under the index of `call`, is the head of another. */
function startsAnother(call: ToolCall, { id, function: part }: CallDelta): boolean {
  if (!call.name) return false;
  if (id) return id !== call.id || opensNewArguments(call, part?.arguments);
  return Boolean(part?.arguments) && tryParseJson(call.arguments) !== undefined;
}

/** Whether a piece that its index does not place belongs to `call`. */
function continues(call: ToolCall, { id, function: part }: CallDelta): boolean {
  if ((id && id !== call.id) || opensNewArguments(call, part?.arguments)) return false;
  if (!part?.name) return true;
  return Boolean(id && part.arguments) && part.name === call.name && tryParseJson(call.arguments) === undefined;
}

const opensNewArguments = ({ arguments: given }: ToolCall, more: string | null | undefined): boolean =>
  Boolean(more?.startsWith('{')) && given !== '{}' && tryParseJson(given) !== undefined;
