import { z } from 'zod';
import type { Draft } from '../../draft.js';
import { Failure, streamFailure } from '../../failure.js';
import { optionalCount, optionalText, parseFrame } from '../frames.js';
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
  partial_json: optionalText,
  stop_reason: optionalText,
});

const event = z.object({
  type: z.string(),
  index: z.int().default(0),
  message: z.object({ usage: usage.nullish() }).nullish(),
  content_block: piece.nullish(),
  delta: piece.nullish(),
  usage: usage.nullish(),
  error: z.unknown().optional(),
});

export function anthropicReader(draft: Draft): FrameReader {
  let stopReason: string | null = null;
  return (data) => {
    const frame = parseFrame(event, data);
    if (frame.type === 'error') throw streamFailure({ error: frame.error });
    const counts = frame.usage ?? frame.message?.usage;
    if (counts) readUsage(draft, counts);
    const content = frame.content_block ?? frame.delta;
    if (content) readPiece(draft, frame.index, content);
    stopReason = frame.delta?.stop_reason ?? stopReason;
    if (frame.type !== 'message_stop') return false;
    if (stopReason) draft.finish = finishOf(stopReason);
    return true;
  };
}

function readPiece(draft: Draft, index: number, content: z.infer<typeof piece>): void {
  draft.say(content.text);
  draft.think(index, content.thinking);
  if (content.signature) draft.thought(index).carry = { signature: draft.hold(content.signature) };
  if (content.type === 'redacted_thinking') draft.thought(index).carry = { redacted: draft.hold(content.data ?? '') };
  if (content.type === 'tool_use') {
    Object.assign(draft.call(index), { id: draft.hold(content.id ?? ''), name: draft.hold(content.name ?? '') });
  }
  if (content.partial_json) draft.call(index).arguments += draft.hold(content.partial_json);
}

/** Counts are totals so far, any of them may be left out, and `input_tokens` excludes the cached ones. */
function readUsage(draft: Draft, counts: z.infer<typeof usage>): void {
  const before = draft.tokens ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const uncached = counts.input_tokens || before.input - before.cacheRead - before.cacheWrite;
  const cacheRead = counts.cache_read_input_tokens || before.cacheRead;
  const cacheWrite = counts.cache_creation_input_tokens || before.cacheWrite;
  const output = counts.output_tokens || before.output;
  draft.tokens = { input: uncached + cacheRead + cacheWrite, output, cacheRead, cacheWrite };
}

function finishOf(reason: string): 'stop' | 'length' {
  if (reason === 'refusal') throw new Failure('refused', 'the model declined to answer (stop reason "refusal")');
  return reason === 'max_tokens' || reason === 'model_context_window_exceeded' ? 'length' : 'stop';
}
