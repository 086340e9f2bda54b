import { describe, expect, it } from 'vitest';
import type { Message, ModelApi, ThinkingLevel } from '#domain/model';
import { requestBody } from '#models/requestBody';
import { assistant, connect, model, request, result, serve, sse, user } from './harness.js';

const chat = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });
const calling = (id: string | undefined, args: unknown) =>
  chat({ tool_calls: [{ index: 0, id, function: { name: 'read', arguments: args } }] });
const pieces = (...all: [index: number, id: string | null, name: string | null, args: string][]) =>
  sse([
    ...all.map(([index, id, name, args]) => chat({ tool_calls: [{ index, id, function: { name, arguments: args } }] })),
    stop,
  ]);
const oneCall = { calls: [{ id: 'a', name: 'read', arguments: '{"n":1}' }] };
const done = (item: object) => ({ type: 'response.output_item.done', item });
const completed = (usage?: object) => ({ type: 'response.completed', response: { usage } });
const stop = chat({}, 'stop');
const DONE = 'data: [DONE]\n\n';
const twoCalls = { finish: 'tool_calls', calls: [{ arguments: '{"n":1}' }, { arguments: '{"n":2}' }] };

const STREAMS: Partial<Record<ModelApi, Record<string, [stream: string, reply: object]>>> = {
  'openai-completions': {
    'arguments as an object': [sse([calling('a', { n: 1 }), calling('b', { n: 2 }), stop]), twoCalls],
    'calls with one index and no id': [sse([calling('', '{"n":1}'), calling('', '{"n":2}'), stop]), twoCalls],
    'the name in every piece': [
      sse([calling('a', '{"n"'), calling(undefined, ':1}'), stop]),
      { calls: [{ arguments: '{"n":1}' }] },
    ],
    'a new index for every piece': [
      pieces([0, 'a', 'read', ''], [1, null, null, '{"n"'], [2, null, null, ':1}']),
      oneCall,
    ],
    'a new index for every piece, with the id and name': [
      pieces([0, 'a', 'read', ''], [1, 'a', 'read', '{"n"'], [2, 'a', null, ':1}']),
      oneCall,
    ],
    'every head at index 0': [
      pieces([0, 'a', 'read', ''], [0, null, null, '{"n":1}'], [0, 'b', 'read', ''], [1, null, null, '{"n":2}']),
      twoCalls,
    ],
    'arguments before their name': [
      pieces([0, 'a', 'read', '{"n":1}'], [1, null, null, '{"n":2}'], [1, 'b', 'read', '']),
      twoCalls,
    ],
    'one call sent again': [
      pieces([0, 'a', 'read', '{"n":1}'], [0, 'a', 'read', '{"n":1}'], [1, 'a', 'read', ''], [1, 'a', null, '{"n":1}']),
      oneCall,
    ],
    'different calls with one id': [
      pieces(
        [0, 'a', 'read', ''],
        [1, 'a', 'read', ''],
        [0, 'a', null, '{"n":1}'],
        [1, 'a', null, '{"n":'],
        [1, 'a', null, '2}'],
      ),
      twoCalls,
    ],
    'a call without arguments, and another with its id': [
      pieces([0, 'a', 'read', '{}'], [1, 'a', 'read', ' {"n":2}']),
      { calls: [{ arguments: '{}' }, { arguments: ' {"n":2}' }] },
    ],
    'equal calls with ids of their own': [
      pieces([0, 'a', 'read', '{}'], [1, 'b', 'read', '{}']),
      { calls: [{ id: 'a' }, { id: 'b' }] },
    ],
    'no finish reason': [sse([chat({ content: 'hi' })]) + DONE, { text: 'hi', finish: 'stop' }],
    'no blank line at the end': [`${sse([chat({ content: 'hi' })])}data: [DONE]`, { text: 'hi' }],
    'a cut call': [
      sse([calling('a', '{"n'), chat({}, 'MAX_TOKENS'), stop]),
      { finish: 'length', calls: [{ arguments: '{"n' }] },
    ],
    'thinking only in the total': [
      sse([chat({ content: 'hi' }, 'stop'), { usage: { prompt_tokens: 10, completion_tokens: 2, total_tokens: 90 } }]),
      { tokens: { input: 10, output: 80, estimated: false } },
    ],
    'usage in the choice': [
      sse([chat({ content: 'hi' }), { choices: [{ usage: { prompt_tokens: 9, completion_tokens: 2 } }] }, stop]),
      { tokens: { input: 9, estimated: false } },
    ],
    'usage of zero': [
      sse([chat({ content: 'hi' }, 'stop'), { usage: { prompt_tokens: 0, completion_tokens: 0 } }]),
      { tokens: { output: 1, estimated: true } },
    ],
  },
  'openai-responses': {
    'items without an index': [
      sse([
        { type: 'response.function_call_arguments.delta', item_id: 'a', delta: '{"n":1}' },
        done({ type: 'function_call', call_id: 'a', name: 'read', arguments: '{"n":1}' }),
        done({ type: 'function_call', call_id: 'b', name: 'read', arguments: { n: 2 } }),
        completed(),
      ]),
      twoCalls,
    ],
    'a cut reported as complete, with no deltas': [
      sse([done({ type: 'message', content: [{ text: 'hi' }] }), completed({ input_tokens: 9, output_tokens: 500 })]),
      { text: 'hi', finish: 'length' },
    ],
  },
  'anthropic-messages': {
    'a stop reason and no last frame': [
      sse([
        { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'hi' } },
        { type: 'message_delta', delta: { stop_reason: 'max_tokens' }, usage: { output_tokens: 7 } },
      ]),
      { text: 'hi', finish: 'length', tokens: { output: 7 } },
    ],
    'whole arguments and no stop reason': [
      sse([
        ...[1, 2].map((n) => ({
          type: 'content_block_start',
          index: n,
          content_block: { type: 'tool_use', id: `${n}`, name: 'read', input: { n } },
        })),
        { type: 'message_stop' },
      ]),
      twoCalls,
    ],
  },
};

describe.concurrent.for(Object.entries(STREAMS))('%s', ([api, streams]) => {
  it.for(Object.entries(streams))('reads %s', async ([, [stream, reply]], test) => {
    const p = await serve(test, (response) => response.end(stream));
    expect(await connect(test, { p }).call(model(api as ModelApi, 'p/m', 500), { noWaits: true })).toMatchObject(reply);
  });
});

it.for([
  ['half a frame', 'text/event-stream', `${sse([chat({ content: 'hi' })])}data: {"choi`, 'interrupted'],
  ['an error in place of a stream', 'application/json', '{"error":{"message":"Busy","code":429}}', 'rate_limited'],
  ['a malformed call', 'text/event-stream', sse([chat({}, 'function_call_filter: MALFORMED_FUNCTION_CALL')]), 'empty'],
])('fails on %s', async ([, type, body, kind], test) => {
  const p = await serve(test, (response) => response.setHeader('content-type', type!).end(body));
  await expect(connect(test, { p }).call(model('openai-completions'), { noWaits: true })).rejects.toMatchObject({
    kind,
  });
});

it("reads Mistral's parts, gives its thinking back, and answers a tool before the next user message", async (test) => {
  const mistral = model('openai-completions', 'mistral/magistral-medium-latest');
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm' }] };
  const parts = [thinking, { type: 'text', text: 'Looking' }];
  const server = await serve(test, [chat({ content: parts }), calling('abcdefghi', '{}'), stop]);
  const reply = await connect(test, { mistral: server }).call(mistral);
  expect(reply).toMatchObject({ text: 'Looking', thinking: [{ text: 'Hm' }] });
  const body = requestBody(
    mistral,
    request({ messages: [user('Go'), assistant(reply), result('x')], ephemeral: 'Now' }),
  );
  expect(body).toMatchObject({ messages: [{}, {}, { content: parts }, {}, { role: 'assistant' }, { content: 'Now' }] });
  expect(body).not.toHaveProperty('stream_options');
});

const step = (output: string): Message[] => [
  { role: 'assistant', model: 'q/other', text: '', thinking: [], calls: [{ id: 'a', name: 'read', arguments: '{}' }] },
  result(output),
];
const bodyFor = (name: string, thinking: ThinkingLevel | null = null, api: ModelApi = 'openai-completions') =>
  requestBody(
    model(api, name),
    request({ thinking, messages: [user('Go'), ...step('one'), ...step('two')], ephemeral: 'Now' }),
  );

it('sends reasoning_content to DeepSeek even when there was none, and to nobody else', () => {
  expect(bodyFor('gateway/deepseek-v4-pro')).toHaveProperty('messages.2.reasoning_content', '');
  expect(JSON.stringify(bodyFor('groq/qwen3'))).not.toContain('reasoning_content');
});

it("gives Gemini a placeholder signature for another model's call", () => {
  const signature = 'messages.2.tool_calls.0.extra_content.google.thought_signature';
  expect(bodyFor('google/gemini-3-flash')).toHaveProperty(signature, 'skip_thought_signature_validator');
  expect(bodyFor('google/gemini-2.5-flash')).not.toHaveProperty(signature);
});

it.each<[string, ThinkingLevel | null, string | undefined]>([
  ['gpt-5.2', 'high', 'high'],
  ['gpt-5.4-mini', 'high', 'none'],
  ['gpt-5.6-luna', null, 'none'],
  ['gpt-6-luna', 'low', 'none'],
  ['gpt-6-astra', 'off', 'low'],
])('with tools on Chat Completions, %s at %s gets the effort %s', (id, level, effort) => {
  expect(bodyFor(`gateway/${id}`, level)).toHaveProperty('reasoning_effort', effort);
});

describe.for(['openai-completions', 'openai-responses'] as const)("OpenAI's cache breakpoints on %s", (api) => {
  const marked = (name: string) =>
    [...JSON.stringify(bodyFor(name, null, api)).matchAll(/"text":"([^"]*)","prompt_cache_breakpoint"/g)].map(
      ([, text]) => text,
    );

  it('end the system prompt and the last two requests, ahead of ephemeral text', () => {
    expect(marked('openai/gpt-5.6-luna')).toEqual(['Be brief.', 'one', 'two']);
    expect(marked('openai/gpt-5.5')).toEqual([]);
  });
});

it("binds Haiku 5.5's thinking, and sends none back when thinking is off", () => {
  const haiku = model('anthropic-messages', 'p/claude-haiku-5-5');
  const thinking = [{ text: 'Hm', carry: { signature: 'sig' } }];
  const earlier: Message = { role: 'assistant', model: 'p/claude-haiku-5-5', text: 'Hi', thinking, calls: [] };
  const at = (level: ThinkingLevel | null) =>
    requestBody(haiku, request({ thinking: level, messages: [user('Go'), earlier, user('More')] }));
  expect(at(null)).toHaveProperty('thinking.block_binding.prefix_mismatch_behavior', 'drop_block');
  expect(at(null)).toHaveProperty('messages.1.content.0.signature', 'sig');
  expect(at('off')).toHaveProperty('thinking', { type: 'disabled' });
  expect(at('off')).toHaveProperty('messages.1.content', [{ type: 'text', text: 'Hi' }]);
});
