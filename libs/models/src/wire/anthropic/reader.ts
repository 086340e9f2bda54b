import { z } from 'zod';
import type { ReplyBuilder } from '../../replyBuilder.js';
import { AttemptError } from '../../attemptError.js';
import { streamError } from '../../providerErrors.js';
import { frameParser, optionalArguments, optionalCount, optionalText } from '../frames.js';
import type { FrameReader } from '../wireFormat.js';

const usage = z.object({
  input_tokens: optionalCount,
  output_tokens: optionalCount,
  cache_read_input_tokens: optionalCount,
  cache_creation_input_tokens: optionalCount,
});

/** A block's start and its deltas have their fields in common. */
const piece = z.object({
  type: optionalText,
  text: optionalText,
  thinking: optionalText,
  signature: optionalText,
  data: optionalText,
  id: optionalText,
  name: optionalText,
  input: optionalArguments,
  partial_json: optionalText,
  stop_reason: optionalText,
});

const event = z.object({
  type: z.string().default('error'),
  index: z.int().default(0),
  message: z.object({ usage: usage.nullish() }).nullish(),
  content_block: piece.nullish(),
  delta: piece.nullish(),
  usage: usage.nullish(),
  error: z.unknown().optional(),
});
const parseFrame = frameParser(event);

export function anthropicReader(reply: ReplyBuilder): FrameReader {
  return (data) => {
    const frame = parseFrame(data === '[DONE]' ? '{"type":"message_stop"}' : data);
    if (frame.type === 'error') throw streamError(frame.error ?? data);
    const counts = frame.usage ?? frame.message?.usage;
    if (counts) readUsage(reply, counts);
    const content = frame.content_block ?? frame.delta;
    if (content) readPiece(reply, frame.index, content);
    // Some compatible servers end with the stop reason, and send no last frame.
    if (frame.delta?.stop_reason) reply.finish = finishOf(frame.delta.stop_reason);
    if (frame.type !== 'message_stop') return false;
    reply.finish ??= 'stop';
    return true;
  };
}

function readPiece(reply: ReplyBuilder, index: number, content: z.infer<typeof piece>): void {
  reply.appendText(content.text);
  reply.appendThinking(index, content.thinking);
  if (content.signature) reply.thinkingAt(index).carry = { signature: reply.count(content.signature) };
  if (content.type === 'redacted_thinking')
    reply.thinkingAt(index).carry = { redacted: reply.count(content.data ?? '') };
  if (content.type === 'tool_use') {
    Object.assign(reply.callAt(index), { id: reply.count(content.id ?? ''), name: reply.count(content.name ?? '') });
  }
  // Anthropic opens a call with `{}` and streams the arguments. Some compatible servers send them whole instead.
  if (content.input && content.input !== '{}') reply.callAt(index).arguments = reply.count(content.input);
  if (content.partial_json) reply.callAt(index).arguments += reply.count(content.partial_json);
}

/** Counts are totals so far, any of them may be left out, and `input_tokens` excludes the cached ones. */
function readUsage(reply: ReplyBuilder, counts: z.infer<typeof usage>): void {
  const before = reply.tokens ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const uncached = counts.input_tokens || before.input - before.cacheRead - before.cacheWrite;
  const cacheRead = counts.cache_read_input_tokens || before.cacheRead;
  const cacheWrite = counts.cache_creation_input_tokens || before.cacheWrite;
  const output = counts.output_tokens || before.output;
  reply.tokens = { input: uncached + cacheRead + cacheWrite, output, cacheRead, cacheWrite };
}

function finishOf(reason: string): 'stop' | 'length' {
  if (reason === 'refusal') throw new AttemptError('refused', 'the model declined to answer (stop reason "refusal")');
  return reason === 'max_tokens' || reason === 'model_context_window_exceeded' ? 'length' : 'stop';
}
