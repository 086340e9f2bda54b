import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { forever } from '#test/model';
import { startOffshoot, type Offshoot } from '#test/offshoot';
import { until } from '#test/until';

const AUDITOR = 'auditor-key-0123456789abcdef';
const STRANGER = 'stranger-key-0123456789abcdef';
let server: Offshoot;

beforeAll(async () => {
  const keys = [
    { key: AUDITOR, name: 'auditor', tenant: 'default', role: 'auditor' },
    { key: STRANGER, name: 'stranger', tenant: 'other', role: 'client' },
  ];
  server = await startOffshoot({
    config: { auth: { keys } },
    answer: ({ who }) => (who.startsWith('stuck') ? forever() : { text: `I am ${who}` }),
  });
});
afterAll(() => server.close());

const overHttp = (key = server.key) =>
  new StreamableHTTPClientTransport(new URL('/mcp?session=http', server.api.url), {
    requestInit: { headers: { authorization: `Bearer ${key}` } },
  });

const overStdio = () =>
  new StdioClientTransport({
    command: process.execPath,
    args: ['bin/offshoot.js', 'mcp', '--session', 'stdio'],
    env: { OFFSHOOT_URL: server.api.url, OFFSHOOT_API_KEY: server.key },
  });

async function host(transport: Transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name: string, input: Record<string, unknown> = {}): Promise<any> => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const [{ text }] = content as [{ text: string }];
    if (isError) throw new Error(text);
    return JSON.parse(text);
  };
  return { client, call };
}

test.each([
  ['http', overHttp],
  ['stdio', overStdio],
])('a host uses every tool over %s', async (name, transport) => {
  const { client, call } = await host(transport());
  const { tools } = await client.listTools();
  expect(tools.map((tool) => tool.name)).toEqual(['spawn', 'delegate', 'wait', 'list', 'steer', 'stop', 'history']);
  expect(tools[0]?.inputSchema.required).toEqual(['task']);

  const { delegationId, runIds } = await call('delegate', { tasks: [{ goal: '@ada' }, { goal: '@bob' }] });
  expect(await call('wait', { delegationId })).toMatchObject({
    ended: true,
    runs: [{ result: 'I am ada' }, { result: 'I am bob' }],
  });
  const { messages } = await call('history', { runId: runIds[0] });
  expect(messages.at(-1)).toEqual({ role: 'assistant', text: 'I am ada' });

  const { runId } = await call('spawn', { task: `@stuck-${name}` });
  await until('its model call', () => server.callsBy(`stuck-${name}`).length);
  expect(await call('wait', { runId, seconds: 0 })).toMatchObject({ ended: false, runs: [{ status: 'running' }] });
  expect((await call('list')).runs).toHaveLength(3);
  await call('steer', { runId, message: 'hurry' });
  await call('stop', { runId });
  expect((await call('wait', { runId })).runs).toMatchObject([{ status: 'interrupted', missedSteers: ['hurry'] }]);

  await expect(call('steer', { runId, message: 'late' })).rejects.toThrow(/^run_ended: /);
  await expect(call('wait')).rejects.toThrow('give runId or delegationId');
  await expect(call('spawn', { task: 'x', timeoutSeconds: 5 })).rejects.toThrow('timeoutSeconds');
});

test("/mcp needs a key, and can do only what the caller's key can", async () => {
  const bare = await fetch(`${server.api.url}/mcp`, { method: 'POST' });
  expect([bare.status, await bare.json()]).toMatchObject([401, { code: 'unauthorized' }]);
  await expect(host(overHttp('wrong'))).rejects.toMatchObject({ code: 401 });

  const { runId } = await (await host(overHttp())).call('spawn', { task: '@ada' });
  const auditor = await host(overHttp(AUDITOR));
  expect(await auditor.call('wait', { runId })).toMatchObject({ ended: true });
  await expect(auditor.call('spawn', { task: '@ada' })).rejects.toThrow(/^forbidden: /);
  await expect((await host(overHttp(STRANGER))).call('wait', { runId })).rejects.toThrow(/^not_found: /);
});
