import { z } from 'zod';
import type { Draft } from '../../draft.js';
import { Failure, parseJson, streamFailure } from '../../failure.js';
import { optionalCount, optionalText, parseFrame } from '../frames.js';
import type { FrameReader } from '../wireFormat.js';

const item = z.object({
  type: z.string(),
  call_id: optionalText,
  name: optionalText,
  arguments: z.unknown().optional(),
  encrypted_content: optionalText,
});

const response = z.object({
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: optionalText }).nullish(),
  usage: z
    .object({
      input_tokens: optionalCount,
      output_tokens: optionalCount,
      input_tokens_details: z.object({ cached_tokens: optionalCount, cache_write_tokens: optionalCount }).nullish(),
    })
    .nullish(),
});

const event = z.object({
  type: z.string().default('error'),
  output_index: z.int().default(0),
  summary_index: optionalCount,
  delta: optionalText,
  item: item.nullish(),
  response: response.nullish(),
});

export function responsesReader(draft: Draft): FrameReader {
  let messages = 0;
  return (data) => {
    if (data === '[DONE]') return true;
    const frame = parseFrame(event, data);
    switch (frame.type) {
      case 'response.output_item.added':
        if (frame.item?.type === 'message' && messages++ > 0) draft.say('\n\n');
        break;
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        draft.say(frame.delta);
        break;
      case 'response.reasoning_summary_part.added':
        if (frame.summary_index) draft.think(frame.output_index, '\n\n');
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        draft.think(frame.output_index, frame.delta);
        break;
      case 'response.function_call_arguments.delta':
        draft.call(frame.output_index).arguments += draft.hold(frame.delta ?? '');
        break;
      case 'response.output_item.done':
        if (frame.item) readItem(draft, frame.output_index, frame.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
        readEnding(draft, frame.response ?? {});
        draft.finish = frame.type === 'response.completed' ? 'stop' : 'length';
        return true;
      case 'response.failed':
        throw streamFailure({ error: frame.response?.error ?? 'the response failed' });
      case 'error':
        throw streamFailure(parseJson(data));
    }
    return false;
  };
}

function readItem(draft: Draft, index: number, done: z.infer<typeof item>): void {
  if (done.type === 'reasoning' && done.encrypted_content) {
    draft.thought(index).carry = { encrypted: draft.hold(done.encrypted_content) };
  } else if (done.type === 'function_call') {
    const call = draft.call(index);
    call.id = draft.hold(done.call_id ?? '');
    call.name = draft.hold(done.name ?? '');
    if (typeof done.arguments === 'string') call.arguments ||= draft.hold(done.arguments);
  }
}

function readEnding(draft: Draft, { incomplete_details: incomplete, usage }: z.infer<typeof response>): void {
  if (incomplete?.reason === 'content_filter') throw new Failure('refused', 'the content filter stopped the reply');
  if (!usage) return;
  draft.tokens = {
    input: usage.input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    cacheRead: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWrite: usage.input_tokens_details?.cache_write_tokens ?? 0,
  };
}
