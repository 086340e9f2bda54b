import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as LegacyStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { forever, tool } from '#test/model';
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
    answer({ who }) {
      if (who === 'asker') return tool('lookup');
      return who.startsWith('stuck') ? forever() : { text: who === 'empty' ? '[]' : `I am ${who}` };
    },
  });
});
afterAll(() => server.close());

const info = { name: 'test', version: '1' };
const SDKS = {
  legacy: { create: () => new LegacyClient(info), Http: LegacyHttp, Stdio: LegacyStdio },
  modern: {
    create: () => new Client(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    Http: StreamableHTTPClientTransport,
    Stdio: StdioClientTransport,
  },
};
type Era = keyof typeof SDKS;

async function host(era: Era, over: 'http' | 'stdio', key = server.key) {
  const { create, Http, Stdio } = SDKS[era];
  const session = `${era}-${over}`;
  const transport =
    over === 'http'
      ? new Http(new URL(`/mcp?session=${session}`, server.api.url), {
          requestInit: { headers: { authorization: `Bearer ${key}` } },
        })
      : new Stdio({
          command: process.execPath,
          args: ['bin/offshoot.js', 'mcp', '--session', session],
          env: { OFFSHOOT_URL: server.api.url, OFFSHOOT_API_KEY: key },
        });
  // The two SDKs agree on all that is used here.
  const client = create() as Client;
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name: string, input: Record<string, unknown> = {}): Promise<any> => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const { text } = content[0] as { text: string };
    if (isError) throw new Error(text);
    return JSON.parse(text);
  };
  return { client, call };
}

test.each([
  ['legacy', 'http'],
  ['legacy', 'stdio'],
  ['modern', 'http'],
  ['modern', 'stdio'],
] as const)('a %s host uses every tool over %s', async (era, over) => {
  const name = `${era}-${over}`;
  const { client, call } = await host(era, over);
  const { tools } = await client.listTools();
  expect(tools.map((tool) => tool.name)).toEqual([
    'spawn',
    'delegate',
    'wait',
    'list',
    'steer',
    'stop',
    'retry',
    'history',
    'upload_file',
    'download_file',
  ]);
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

test.each(['legacy', 'modern'] as const)('/mcp lets a %s host do only what its key can', async (era) => {
  await expect(host(era, 'http', 'wrong')).rejects.toMatchObject(era === 'legacy' ? { code: 401 } : { status: 401 });

  const { runId } = await (await host(era, 'http')).call('spawn', { task: '@ada' });
  const auditor = await host(era, 'http', AUDITOR);
  expect(await auditor.call('wait', { runId })).toMatchObject({ ended: true });
  await expect(auditor.call('spawn', { task: '@ada' })).rejects.toThrow(/^forbidden: /);
  await expect((await host(era, 'http', STRANGER)).call('wait', { runId })).rejects.toThrow(/^not_found: /);
});

test('/mcp answers a plain POST with JSON, and needs a key', async () => {
  const bare = await fetch(`${server.api.url}/mcp`, { method: 'POST' });
  expect([bare.status, await bare.json()]).toMatchObject([401, { code: 'unauthorized' }]);

  const answer = await fetch(`${server.api.url}/mcp`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${server.key}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list', arguments: {} } }),
  });
  expect(await answer.json()).toMatchObject({ id: 1, result: { structuredContent: { runs: [] } } });
});

test('a host uploads a file, attaches it, and reads one back in parts', async () => {
  const { call } = await host('modern', 'http');
  const content = `a${'語'.repeat(20_000)}`;
  const { fileId } = await call('upload_file', { name: 'notes.txt', content });
  await call('wait', { runId: (await call('spawn', { task: '@given', attachments: [fileId] })).runId });
  expect(server.callsBy('given')[0]?.lastUser).toMatch(/attachments\/\w+\/notes.txt/);

  const first = await call('download_file', { fileId });
  const rest = await call('download_file', { fileId, offset: first.nextOffset });
  expect([first.content + rest.content, rest.nextOffset]).toEqual([content, null]);
  const binary = await call('upload_file', { name: 'b', content: 'AP8=', encoding: 'base64' });
  expect(await call('download_file', { fileId: binary.fileId })).toMatchObject({
    size: 2,
    encoding: 'base64',
    content: 'AP8=',
  });
  await expect(call('upload_file', { name: 'b', content: '?', encoding: 'base64' })).rejects.toThrow(/not base64/);
});

test('wait gives the warnings of a run, and an output that is an empty list', async () => {
  const { call } = await host('modern', 'http');
  const { runId } = await call('spawn', { task: '@empty', outputSchema: { type: 'array' }, resumeSessionId: 'x' });
  expect((await call('wait', { runId })).runs).toMatchObject([
    { status: 'completed', output: [], warnings: [expect.stringContaining('resumeSessionId')] },
  ]);
});

test('wait says what a run is waiting for', async () => {
  const { call } = await host('modern', 'http');
  const tools = [{ name: 'lookup', description: 'Looks up', inputSchema: { type: 'object' } }];
  const { runId } = await server.spawn(await server.session({ tools }), '@asker');
  await server.reaches(runId, 'waiting');
  expect((await call('wait', { runId, seconds: 0 })).runs).toMatchObject([{ waitingFor: 'tool_call' }]);
});
