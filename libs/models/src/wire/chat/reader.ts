import { z } from 'zod';
import type { TokenCounts } from '#domain/model';
import type { ReplyBuilder } from '../../replyBuilder.js';
import { AttemptError } from '../../attemptError.js';
import { streamError } from '../../providerErrors.js';
import { frameParser, optionalCount, optionalText } from '../frames.js';
import type { FrameReader } from '../wireFormat.js';
import { callDelta, callReader } from './callReader.js';

const detail = z.looseObject({ type: z.string(), index: optionalCount, text: optionalText, signature: optionalText });
type Detail = z.infer<typeof detail>;

/** Mistral sends content as parts, with its thinking among them. */
const contentPart = z.object({
  text: optionalText,
  thinking: z.union([z.string(), z.array(z.object({ text: optionalText }))]).nullish(),
});

const delta = z.object({
  content: z.union([z.string(), z.array(contentPart), contentPart]).nullish(),
  refusal: optionalText,
  reasoning: optionalText,
  reasoning_content: optionalText,
  reasoning_details: z.array(detail).nullish(),
  tool_calls: z.array(callDelta).nullish(),
});

const usage = z.object({
  prompt_tokens: optionalCount,
  completion_tokens: optionalCount,
  total_tokens: optionalCount,
  cached_tokens: optionalCount,
  prompt_cache_hit_tokens: optionalCount,
  prompt_tokens_details: z.object({ cached_tokens: optionalCount, cache_write_tokens: optionalCount }).nullish(),
});

const choice = z.object({
  delta: delta.nullish(),
  finish_reason: optionalText,
  /** Kimi's place for it. */
  usage: usage.nullish(),
  error: z.unknown().optional(),
});

const chunk = z.object({
  object: optionalText,
  choices: z.array(choice).nullish(),
  usage: usage.nullish(),
  x_groq: z.object({ usage: usage.nullish() }).nullish(),
  error: z.unknown().optional(),
});
const parseFrame = frameParser(chunk);

/** What each dialect wants back with an assistant message. */
export type ChatCarry = {
  /** DeepSeek, Kimi, GLM: the text, as `reasoning_content`. */
  echo?: boolean;
  /** Mistral: the text, as a `thinking` part of the content. */
  asPart?: boolean;
  /** OpenRouter: `reasoning_details`. */
  details?: Detail[];
  /** Gemini: each call's `extra_content`, by position. It holds the thought signature. */
  callExtras?: Record<number, object>;
};

export function chatReader(reply: ReplyBuilder): FrameReader {
  const carry = (): ChatCarry => (reply.thinkingAt(0).carry ??= {});
  const readCall = callReader(reply, (position, extra) => ((carry().callExtras ??= {})[position] = extra));

  function readDetail(piece: Detail): void {
    const details = (carry().details ??= []);
    const last = details.at(-1);
    if (piece.type === 'reasoning.text' && last?.type === piece.type && last.index === piece.index) {
      last.text = (last.text ?? '') + reply.count(piece.text ?? '');
      if (piece.signature) last.signature = reply.count(piece.signature);
    } else {
      reply.count(JSON.stringify(piece));
      details.push(piece);
    }
  }

  function readContent(content: z.infer<typeof delta>['content']): void {
    if (typeof content === 'string') return reply.appendText(content);
    for (const { text, thinking } of [content ?? []].flat()) {
      reply.appendText(text);
      if (!thinking) continue;
      reply.appendThinking(0, typeof thinking === 'string' ? thinking : thinking.map((part) => part.text).join(''));
      carry().asPart = true;
    }
  }

  return (data) => {
    if (data.trim() === '[DONE]') {
      reply.finish ??= 'stop';
      return true;
    }
    const frame = parseFrame(data);
    const first = frame.choices?.[0];
    const counts = frame.usage ?? first?.usage ?? frame.x_groq?.usage;
    if (counts?.prompt_tokens || counts?.completion_tokens) reply.tokens = tokensOf(counts);
    if (frame.error || frame.object === 'error') throw streamError(data);
    if (first?.error) throw streamError(first.error);
    if (first?.delta) {
      reply.appendThinking(0, first.delta.reasoning_content || first.delta.reasoning);
      if (first.delta.reasoning_content) carry().echo = true;
      first.delta.reasoning_details?.forEach(readDetail);
      readContent(first.delta.content || first.delta.refusal);
      first.delta.tool_calls?.forEach(readCall);
    }
    // A later `stop`, which some servers send with the usage, must not hide a cut.
    if (first?.finish_reason && reply.finish !== 'length') reply.finish = finishOf(first.finish_reason);
    return false;
  };
}

/** Gemini adds its own reason after OpenAI's, or sends only its own. */
function finishOf(reason: string): 'stop' | 'length' {
  if (/content_filter|safety|prohibited|recitation|sensitive/i.test(reason)) {
    throw new AttemptError('refused', `the content filter stopped the reply (${reason})`);
  }
  const message = `the reply ended with the finish reason "${reason}"`;
  if (/malformed|unexpected_tool_call/i.test(reason)) throw new AttemptError('empty', message);
  if (/error|abort|insufficient_system_resource/i.test(reason)) throw new AttemptError('unavailable', message);
  return /length|max_tokens|context_window/i.test(reason) ? 'length' : 'stop';
}

function tokensOf(counts: z.infer<typeof usage>): TokenCounts {
  const input = counts.prompt_tokens ?? 0;
  // Gemini and xAI bill thinking as output, but count it only in the total.
  const beyondInput = input > 0 ? (counts.total_tokens ?? 0) - input : 0;
  return {
    input,
    output: Math.max(counts.completion_tokens ?? 0, beyondInput),
    cacheRead:
      counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? counts.cached_tokens ?? 0,
    cacheWrite: counts.prompt_tokens_details?.cache_write_tokens ?? 0,
  };
}
