import type { ModelRef, ModelReply, ThinkingBlock, TokenCounts, ToolCall } from '#domain/model';
import { visibleText } from '#domain/text/sanitise';
import { Failure } from './failure.js';

export type OnDelta = (kind: 'text' | 'thinking', text: string) => void;

/** Several times the longest reply that any model's output limit allows. */
export const MAX_REPLY_CHARS = 4_000_000;
const MAX_BLOCKS = 1_000;

export const estimateTokens = (chars: number): number => Math.ceil(chars / 4);

/** A reply while it streams in. Blocks are found by the provider's own index for them. */
export class Draft {
  /** Characters held so far. */
  size = 0;
  /** Stays `null` until the provider says that the reply is whole. */
  finish: 'stop' | 'length' | null = null;
  tokens: TokenCounts | null = null;
  private text = '';
  private readonly thoughts = new Map<number, ThinkingBlock>();
  private readonly calls = new Map<number, ToolCall>();

  constructor(private readonly onDelta: OnDelta) {}

  /** Counts what a reader keeps towards the bound on a reply's size. */
  hold(text: string): string {
    this.size += text.length;
    if (this.size > MAX_REPLY_CHARS) throw new Failure('refused', `the reply is over ${MAX_REPLY_CHARS} characters`);
    return text;
  }

  say(text: string | null | undefined): void {
    if (!text) return;
    this.text += this.hold(text);
    this.onDelta('text', text);
  }

  think(index: number, text: string | null | undefined): void {
    if (!text) return;
    this.thought(index).text += this.hold(text);
    this.onDelta('thinking', text);
  }

  thought(index: number): ThinkingBlock {
    return this.thoughts.get(index) ?? add(this.thoughts, index, { text: '', carry: null });
  }

  call(index: number): ToolCall {
    return this.calls.get(index) ?? add(this.calls, index, { id: '', name: '', arguments: '' });
  }

  /** Tokens are estimated when the provider reports none, so that budgets still hold. */
  toReply(model: ModelRef, requestChars: number): ModelReply {
    if (this.finish === null) throw new Failure('cut', 'the stream ended without a finish reason');
    const calls = [...this.calls.values()];
    if (calls.length === 0 && visibleText(this.text) === '') {
      const cause = this.finish === 'length' ? ': it reached the output limit before any text' : '';
      throw new Failure('empty', `the reply was empty${cause}`);
    }
    const finish = this.finish === 'stop' && calls.length > 0 ? 'tool_calls' : this.finish;
    return {
      model,
      text: this.text,
      thinking: [...this.thoughts.values()],
      // A tool without parameters is often called with no text at all.
      calls: calls.map((call) => (call.arguments === '' && finish !== 'length' ? { ...call, arguments: '{}' } : call)),
      finish,
      tokens: this.tokens ?? {
        input: estimateTokens(requestChars),
        output: estimateTokens(this.size),
        cacheRead: 0,
        cacheWrite: 0,
      },
    };
  }
}

function add<Block>(blocks: Map<number, Block>, index: number, block: Block): Block {
  if (blocks.size === MAX_BLOCKS) throw new Failure('refused', `the reply has over ${MAX_BLOCKS} calls or thoughts`);
  blocks.set(index, block);
  return block;
}
