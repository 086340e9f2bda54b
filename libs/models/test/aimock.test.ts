import { LLMock } from '@copilotkit/aimock';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { assistant, connect, model, request, result, user } from './harness.js';

const mock = new LLMock({ port: 0, host: '127.0.0.1', chunkSize: 3 });

beforeAll(async () => {
  mock.on({ userMessage: 'Open it', hasToolResult: true }, { content: 'It says héllo 🙂' });
  mock.onMessage('Open it', { toolCalls: [{ name: 'read', arguments: '{"path":"a.txt"}' }] });
  mock.onMessage('Ponder', { content: 'Decided', reasoning: 'Weighing it up' });
  mock.onMessage('Refuse', { error: { message: 'No such model', type: 'not_found_error' }, status: 404 });
  await mock.start();
});
afterAll(() => mock.stop());

describe.for([
  model('openai-completions', 'p/deepseek-reasoner'),
  model('openai-responses', 'p/o3'),
  model('anthropic-messages', 'p/claude-sonnet-4-5'),
])('$api against aimock', (chosen) => {
  const provider = () => ({ p: { baseUrl: `${mock.url}/v1`, keys: ['test-key'] } });

  it('calls a tool and reads its result', async (test) => {
    const { call, seen } = connect(test, provider());
    const first = await call(chosen, { request: request({ messages: [user('Open it')] }) });
    expect(first).toMatchObject({ finish: 'tool_calls', calls: [{ name: 'read', arguments: '{"path":"a.txt"}' }] });

    const second = await call(chosen, {
      request: request({ messages: [user('Open it'), assistant(first), result('héllo')] }),
    });
    expect(second).toMatchObject({ finish: 'stop', text: 'It says héllo 🙂' });
    expect(seen).toMatchObject({ text: second.text, retries: [] });
  });

  it('keeps thinking apart from text', async (test) => {
    const reply = await connect(test, provider()).call(chosen, {
      request: request({ messages: [user('Ponder')], thinking: 'low' }),
    });
    expect(reply).toMatchObject({ text: 'Decided', thinking: [{ text: 'Weighing it up' }] });
  });

  it('passes on the cause of a refusal', async (test) => {
    const refused = connect(test, provider()).call(chosen, { request: request({ messages: [user('Refuse')] }) });
    await expect(refused).rejects.toThrow('HTTP 404: No such model');
  });
});
