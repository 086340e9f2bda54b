import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { requestBody } from '#models/requestBody';
import { assistant, connect, model, request, result, serve, sse, user } from './harness.js';

const chat = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });
const block = (index: number, content_block: object) => ({ type: 'content_block_start', index, content_block });
const more = (index: number, delta: object) => ({ type: 'content_block_delta', index, delta });
const item = (output_index: number, done: object) => ({ type: 'response.output_item.done', output_index, item: done });

const FORMATS = [
  {
    chosen: model('openai-completions'),
    path: '/v1/chat/completions',
    headers: { authorization: 'Bearer key-0' },
    content: [
      chat({ reasoning_content: 'Hm', reasoning_details: [{ type: 'reasoning.text', text: 'H' }] }),
      chat({ reasoning_details: [{ type: 'reasoning.text', text: 'm', signature: 'sig' }] }),
      chat({ content: 'Looking' }),
      chat({
        tool_calls: [{ index: 0, id: 'a', function: { name: 'read', arguments: '{"n"' }, extra_content: { g: 1 } }],
      }),
      chat({ tool_calls: [{ index: 0, function: { arguments: ':1}' } }] }),
    ],
    ending: [
      chat({}, 'stop'),
      {
        usage: {
          prompt_tokens: 100,
          completion_tokens: 9,
          prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
        },
      },
    ],
    overloaded: { error: { message: 'Overloaded', code: 502 } },
    tooLong: { error: { message: 'Too much', code: 'context_length_exceeded' } },
    carried: {
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: 'Hello' },
        {
          reasoning_content: 'Hm',
          reasoning_details: [{ type: 'reasoning.text', text: 'Hm', signature: 'sig' }],
          tool_calls: [{ id: 'a', extra_content: { g: 1 } }],
        },
        { role: 'tool', tool_call_id: 'a', content: 'gone' },
      ],
    },
  },
  {
    chosen: model('openai-responses', 'p/gpt-5'),
    path: '/v1/responses',
    headers: { authorization: 'Bearer key-0' },
    content: [
      { type: 'response.reasoning_summary_text.delta', output_index: 0, delta: 'Hm' },
      item(0, { type: 'reasoning', id: 'rs_1', encrypted_content: 'sig' }),
      { type: 'response.output_text.delta', output_index: 1, delta: 'Looking' },
      item(2, { type: 'function_call', call_id: 'a', name: 'read', arguments: '{"n":1}' }),
    ],
    ending: [
      {
        type: 'response.completed',
        response: {
          usage: {
            input_tokens: 100,
            output_tokens: 9,
            input_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
          },
        },
      },
    ],
    overloaded: { type: 'response.failed', response: { error: { code: 'server_error', message: 'Overloaded' } } },
    tooLong: { type: 'error', code: 'context_length_exceeded', message: 'Too much' },
    carried: {
      store: false,
      include: ['reasoning.encrypted_content'],
      input: [
        { role: 'user' },
        { type: 'reasoning', encrypted_content: 'sig', summary: [{ type: 'summary_text', text: 'Hm' }] },
        { type: 'message', role: 'assistant', content: 'Looking' },
        { type: 'function_call', call_id: 'a' },
        { type: 'function_call_output', call_id: 'a', output: 'gone' },
      ],
    },
  },
  {
    chosen: model('anthropic-messages', 'p/claude-opus-5-5'),
    path: '/v1/messages',
    headers: {
      'x-api-key': 'key-0',
      'anthropic-version': '2023-06-01',
      'anthropic-beta': 'thinking-binding-controls-2026-08-01',
    },
    content: [
      {
        type: 'message_start',
        message: { usage: { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30 } },
      },
      block(0, { type: 'thinking', thinking: '', signature: '' }),
      more(0, { type: 'thinking_delta', thinking: 'Hm' }),
      more(0, { type: 'signature_delta', signature: 'sig' }),
      block(1, { type: 'redacted_thinking', data: 'sealed' }),
      { type: 'ping' },
      more(2, { type: 'text_delta', text: 'Looking' }),
      block(3, { type: 'tool_use', id: 'a', name: 'read', input: {} }),
      more(3, { type: 'input_json_delta', partial_json: '{"n":1}' }),
    ],
    ending: [
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 9 } },
      { type: 'message_stop' },
    ],
    overloaded: { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
    tooLong: { type: 'error', error: { type: 'invalid_request_error', message: 'prompt is too long' } },
    carried: {
      messages: [
        { role: 'user' },
        {
          content: [
            { type: 'thinking', thinking: 'Hm', signature: 'sig' },
            { type: 'redacted_thinking', data: 'sealed' },
            { type: 'text', text: 'Looking' },
            { type: 'tool_use', id: 'a', input: { n: 1 } },
          ],
        },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'gone', is_error: true }] },
      ],
    },
  },
];

describe.concurrent.for(FORMATS)(
  '$path',
  ({ chosen, path, headers, content, ending, overloaded, tooLong, carried }) => {
    const whole = [...content, ...ending];

    it('reads a reply, and gives its thinking back to its author only', async (test) => {
      const { baseUrl, received } = await serve(test, whole);
      const { call, seen } = connect(test, {
        p: { baseUrl: `${baseUrl}/`, keys: ['key-0'], headers: { 'X-Team': 'blue' } },
      });
      const reply = await call(chosen);
      expect(reply).toMatchObject({
        text: 'Looking',
        finish: 'tool_calls',
        calls: [{ id: 'a', name: 'read', arguments: '{"n":1}' }],
        tokens: { input: 100, output: 9, cacheRead: 60, cacheWrite: 30 },
      });
      expect(seen).toMatchObject({ text: 'Looking', thinking: 'Hm' });

      const next = request({ messages: [user('Hello'), assistant(reply), result('gone', true)] });
      await call(chosen, { request: next });
      expect(received[1]).toMatchObject({ path, headers: { ...headers, 'x-team': 'blue' }, body: carried });
      expect(received[1]?.body).toEqual(requestBody(chosen, next));
      expect(JSON.stringify(requestBody({ ...chosen, provider: 'other' }, next))).not.toMatch(/Hm|"sig"|sealed/);
    });

    it('retries a cut stream and an error frame, keeping nothing of them', async (test) => {
      const { call, seen } = connect(test, { p: await serve(test, content, [...content, overloaded], whole) });
      expect(await call(chosen)).toMatchObject({ text: 'Looking', calls: [{ arguments: '{"n":1}' }] });
      expect(seen.retries).toEqual([
        expect.stringMatching(/without a finish reason/),
        expect.stringMatching(/Overloaded/),
      ]);
    });

    it('knows a full window from an error frame', async (test) => {
      const { call } = connect(test, { p: await serve(test, [tooLong]) });
      await expect(call(chosen)).rejects.toMatchObject({ code: 'context_overflow' });
    });
  },
);

describe.concurrent('odd Chat Completions servers', () => {
  const chosen = model('openai-completions');

  it.for([undefined, 0])('tells calls apart when each has the index %s', async (index, test) => {
    const calls = ['a', 'b'].map((id) => chat({ tool_calls: [{ index, id, function: { name: id } }] }));
    const reply = await connect(test, { p: await serve(test, [...calls, chat({}, 'stop')]) }).call(chosen);
    expect(reply.calls).toEqual(['a', 'b'].map((id) => ({ id, name: id, arguments: '{}' })));
  });

  it('joins a character split between packets, estimates usage, and needs no end after [DONE]', async (test) => {
    const bytes = Buffer.from(`: hello\r\n\r\n${sse([chat({ content: '🙂' }, 'length')])}data: [DONE]\r\n\r\n`);
    const middle = bytes.indexOf('🙂') + 2;
    const p = await serve(test, (out) => out.write(bytes.subarray(0, middle), () => out.write(bytes.subarray(middle))));
    const reply = await connect(test, { p }).call(chosen);
    expect(reply).toMatchObject({ text: '🙂', finish: 'length', tokens: { output: 1 } });
    expect(reply.tokens.input).toBeGreaterThan(10);
  });

  it('keeps a finished reply whose stream is then left open, and hangs up', async (test) => {
    const closes: Promise<unknown>[] = [];
    const server = await serve(test, (out) => {
      closes.push(once(out, 'close'));
      out.write(sse([chat({ content: 'ok' }, 'stop')]));
    });
    const reply = await connect(test, { p: { ...server, timeoutSeconds: 0.5 } }).call(chosen);
    expect(reply).toMatchObject({ text: 'ok', finish: 'stop' });
    await Promise.all(closes);
  });

  it('retries an unreadable frame', async (test) => {
    const { call, seen } = connect(test, {
      p: await serve(test, [chat({ content: 5 })], [chat({ content: 'ok' }, 'stop')]),
    });
    expect((await call(chosen)).text).toBe('ok');
    expect(seen.retries).toEqual([expect.stringMatching(/unreadable frame/)]);
  });

  it.for([
    ['the reply is over', sse(Array(5).fill(chat({ content: 'x'.repeat(1_000_000) })))],
    ['a frame is over', `data: ${'x'.repeat(17_000_000)}`],
    ['content filter', sse([chat({ content: 'x' }, 'content_filter')])],
  ] as const)('gives up at once: %s', async ([cause, text], test) => {
    const { call, seen } = connect(test, { p: await serve(test, (out) => out.write(text)) });
    await expect(call(chosen)).rejects.toThrow(cause);
    expect(seen.retries).toEqual([]);
  });
});
