import { z } from 'zod';
import type { TokenCounts } from '#domain/model';
import type { Draft } from '../../draft.js';
import { Failure, streamFailure } from '../../failure.js';
import { optionalCount, optionalText, parseFrame } from '../frames.js';
import type { FrameReader } from '../wireFormat.js';

const detail = z.looseObject({ type: z.string(), index: optionalCount, text: optionalText, signature: optionalText });
type Detail = z.infer<typeof detail>;

const callDelta = z.object({
  index: optionalCount,
  id: optionalText,
  function: z.object({ name: optionalText, arguments: optionalText }).nullish(),
  extra_content: z.record(z.string(), z.unknown()).nullish(),
});

const delta = z.object({
  content: optionalText,
  refusal: optionalText,
  reasoning: optionalText,
  reasoning_content: optionalText,
  reasoning_details: z.array(detail).nullish(),
  tool_calls: z.array(callDelta).nullish(),
});

const usage = z.object({
  prompt_tokens: optionalCount,
  completion_tokens: optionalCount,
  prompt_cache_hit_tokens: optionalCount,
  prompt_tokens_details: z.object({ cached_tokens: optionalCount, cache_write_tokens: optionalCount }).nullish(),
});

const chunk = z.object({
  choices: z.array(z.object({ delta: delta.nullish(), finish_reason: optionalText })).nullish(),
  usage: usage.nullish(),
  error: z.unknown().optional(),
});

/** What each dialect wants back with an assistant message. */
export type ChatCarry = {
  /** DeepSeek, Kimi, GLM: the text, as `reasoning_content`. */
  echo?: boolean;
  /** OpenRouter: `reasoning_details`. */
  details?: Detail[];
  /** Gemini: each call's `extra_content`, by position. It holds the thought signature. */
  callExtras?: Record<number, object>;
};

export function chatReader(draft: Draft): FrameReader {
  const carry = (): ChatCarry => (draft.thought(0).carry ??= {});
  const positionByIndex = new Map<number, number>();
  let callCount = 0;

  function readCall({ index, id, function: part, extra_content: extra }: z.infer<typeof callDelta>): void {
    // Some servers leave the index out, or give every call the same one. Then a name starts a new call.
    let position = positionByIndex.get(index ?? -1);
    const startsAnother = (known: number): boolean => index == null || Boolean(id && id !== draft.call(known).id);
    if (position === undefined || (part?.name && startsAnother(position))) {
      position = callCount++;
      positionByIndex.set(index ?? -1, position);
    }
    const call = draft.call(position);
    call.id ||= draft.hold(id ?? '');
    call.name ||= draft.hold(part?.name ?? '');
    call.arguments += draft.hold(part?.arguments ?? '');
    if (!extra) return;
    draft.hold(JSON.stringify(extra));
    (carry().callExtras ??= {})[position] = extra;
  }

  function readDetail(piece: Detail): void {
    const details = (carry().details ??= []);
    const last = details.at(-1);
    if (piece.type === 'reasoning.text' && last?.type === piece.type && last.index === piece.index) {
      last.text = (last.text ?? '') + draft.hold(piece.text ?? '');
      if (piece.signature) last.signature = draft.hold(piece.signature);
    } else {
      draft.hold(JSON.stringify(piece));
      details.push(piece);
    }
  }

  return (data) => {
    if (data === '[DONE]') return true;
    const frame = parseFrame(chunk, data);
    if (frame.error) throw streamFailure({ error: frame.error });
    if (frame.usage) draft.tokens = tokensOf(frame.usage);
    const choice = frame.choices?.[0];
    if (choice?.delta) {
      draft.think(0, choice.delta.reasoning_content || choice.delta.reasoning);
      if (choice.delta.reasoning_content) carry().echo = true;
      choice.delta.reasoning_details?.forEach(readDetail);
      draft.say(choice.delta.content || choice.delta.refusal);
      choice.delta.tool_calls?.forEach(readCall);
    }
    if (choice?.finish_reason) draft.finish = finishOf(choice.finish_reason);
    return false;
  };
}

function finishOf(reason: string): 'stop' | 'length' {
  if (reason === 'content_filter') throw new Failure('refused', 'the content filter stopped the reply');
  if (['error', 'abort', 'network_error', 'insufficient_system_resource'].includes(reason)) {
    throw new Failure('unavailable', `the reply ended with the finish reason "${reason}"`);
  }
  return reason === 'length' || reason === 'model_length' ? 'length' : 'stop';
}

const tokensOf = (counts: z.infer<typeof usage>): TokenCounts => ({
  input: counts.prompt_tokens ?? 0,
  output: counts.completion_tokens ?? 0,
  cacheRead: counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? 0,
  cacheWrite: counts.prompt_tokens_details?.cache_write_tokens ?? 0,
});
