import type { ToolCall } from '#contracts/feeds';
import { hasCode } from './errors.js';
import { followFeed } from './feeds.js';
import type { Body } from './request.js';
import { parse, toJsonSchema, type Schema } from './schema.js';
import type { Transport } from './transport.js';

export interface Tool<Input = unknown> {
  description: string;
  input: Schema<Input>;
  /** Returns text or any JSON value. The message of what it throws goes to the model. */
  run(input: Input, call: ToolCall): unknown;
}

export type Tools<Inputs = Record<string, unknown>> = { [Name in keyof Inputs]: Tool<Inputs[Name]> };

/** An error must fit in one request, as nothing else is left to answer with. */
const MAX_ERROR_CHARS = 100_000;

export const declareTools = (tools: Tools): Body<'createSession'>['tools'] =>
  Object.entries(tools).map(([name, { description, input }]) => ({
    name,
    description,
    inputSchema: toJsonSchema(input),
  }));

/** Answers a session's tool calls for as long as anyone waits on that session. */
export class ToolServer {
  private readonly transport: Transport;
  private readonly key: string;
  private readonly tools: Map<string, Tool>;
  /** Outlives each period of serving, so that a call still at work is not started again. */
  private after = 0;
  private waiters = 0;
  private serving = new AbortController();

  constructor(transport: Transport, key: string, tools: Tools) {
    this.transport = transport;
    this.key = key;
    this.tools = new Map(Object.entries(tools));
  }

  add(tools: Tools): void {
    const wasIdle = this.tools.size === 0;
    for (const [name, tool] of Object.entries(tools)) this.tools.set(name, tool);
    if (wasIdle && this.waiters > 0) this.startServing();
  }

  /** Serves until `release`. The signal aborts with the caller's, or with the error that ended the serving. */
  hold(signal?: AbortSignal): { signal: AbortSignal; release: () => void } {
    if (this.waiters++ === 0) {
      this.serving = new AbortController();
      this.startServing();
    }
    return {
      signal: AbortSignal.any(signal ? [signal, this.serving.signal] : [this.serving.signal]),
      release: () => {
        if (--this.waiters === 0) this.serving.abort();
      },
    };
  }

  async serveDuring<Value>(
    signal: AbortSignal | undefined,
    wait: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    const held = this.hold(signal);
    try {
      return await wait(held.signal);
    } finally {
      held.release();
    }
  }

  async *serveWhileIterating<Item>(
    signal: AbortSignal | undefined,
    follow: (signal: AbortSignal) => AsyncIterable<Item>,
  ): AsyncGenerator<Item, void> {
    const held = this.hold(signal);
    try {
      yield* follow(held.signal);
    } finally {
      held.release();
    }
  }

  private startServing(): void {
    const { serving } = this;
    if (this.tools.size > 0) this.serve(serving).catch((error: unknown) => serving.abort(error));
  }

  private async serve(serving: AbortController): Promise<void> {
    const options = { after: this.after, signal: serving.signal };
    for await (const call of followFeed(this.transport, 'readToolCalls', (page) => page.toolCalls, this.key, options)) {
      if (serving.signal.aborted) return;
      this.after = call.seq;
      const tool = this.tools.get(call.name);
      // Another program may serve the session's other tools.
      if (tool) this.answer(call, tool).catch((error: unknown) => serving.abort(error));
    }
  }

  private async answer(call: ToolCall, tool: Tool): Promise<void> {
    const send = async (body: Body<'answerToolCall'>): Promise<void> => {
      try {
        await this.transport.callUntilAnswered('answerToolCall', { params: { id: call.id }, body });
      } catch (error) {
        if (!hasCode(error, 'already_resolved', 'run_ended', 'session_closed', 'erased')) throw error;
      }
    };
    try {
      const input = await parse(tool.input, call.input);
      if ('problem' in input) throw new Error(`Invalid arguments: ${input.problem}`);
      await send({ output: (await tool.run(input.value, call)) ?? null });
    } catch (error) {
      // This covers an output that is too large or is not JSON, which would otherwise leave the run waiting.
      await send({ error: (error instanceof Error ? error.message : String(error)).slice(0, MAX_ERROR_CHARS) });
    }
  }
}
