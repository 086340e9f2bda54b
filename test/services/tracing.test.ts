import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { forever, tool, type Answer } from '#test/model';
import { PROVIDER_KEY, startOffshoot, type Offshoot } from '#test/offshoot';
import type { Json } from '#test/rest';
import { until } from '#test/until';
import { startWebhookSink, type WebhookSink } from '#test/webhookSink';

interface Span {
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  pod: string;
  attributes: Record<string, unknown>;
}

const CALLER_SPAN = 'b7ad6b7169203331';
const spans: Span[] = [];

const plain = (attributes: Json[]): Json =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

function collect({ resourceSpans: [{ resource, scopeSpans }] }: Json): void {
  const pod = plain(resource.attributes)['service.instance.id'];
  for (const span of scopeSpans[0].spans) spans.push({ ...span, pod, attributes: plain(span.attributes) });
}

const collector = createServer((request, response) => {
  // A pod may be killed in the middle of an export.
  void json(request)
    .then(collect, () => undefined)
    .then(() => response.end('{}'));
});

const answer: Answer = ({ who, step, nth }) => {
  if (who === 'moved' && nth === 0) return forever();
  if (who === 'refused') return { status: 400, error: 'ZEBRA is not allowed' };
  if (who !== 'parent') return { text: `ZEBRA, said ${who}` };
  const steps = [tool('read', { path: 'ZEBRA.txt' }), tool('delegate_task', { goal: '@child ZEBRA' })];
  return steps[step] ?? { text: 'ZEBRA' };
};

let app: Offshoot;
let sink: WebhookSink;

beforeAll(async () => {
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  sink = await startWebhookSink();
  app = await startOffshoot({
    answer,
    workers: 1,
    subagents: { maxSpawnDepth: 2 },
    config: { channels: { hook: sink.channel } },
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '50',
    },
  });
});

afterAll(async () => {
  await Promise.all([app.close(), sink.close()]);
  collector.close();
});

async function spawnIn(traceId: string, task: string, flags = '01'): Promise<string> {
  const key = await app.session({ name: `ZEBRA-${traceId}`, route: { channel: 'hook' } });
  const headers = { traceparent: `00-${traceId}-${CALLER_SPAN}-${flags}`, 'x-request-id': `request-${traceId}` };
  const body = { task, label: 'ZEBRA', metadata: { customer: 'ZEBRA' } };
  return (await app.ok(app.post(`/v1/sessions/${key}/spawn`, body, headers))).runId;
}

/** Each span of a trace as the path that leads to it, once there are that many and all have their parents. */
function pathsOf(traceId: string, count: number): Promise<string[]> {
  return until(`${count} spans`, () => {
    const trace = spans.filter((span) => span.traceId === traceId);
    const path = ({ name, parentSpanId }: Span): string => {
      const parent = trace.find(({ spanId }) => spanId === parentSpanId);
      return parentSpanId === CALLER_SPAN ? 'request' : `${parent ? path(parent) : '?'} > ${name}`;
    };
    const paths = trace.map(path).sort();
    return paths.length >= count && !paths.join().includes('?') && paths;
  });
}

const find = (traceId: string, name: string): Span[] =>
  spans.filter((span) => span.traceId === traceId && span.name === name);

const RUN = 'request > invoke_agent main';

test('one trace leads from the caller through queue, steps, tools and child to the webhook, with no text', async () => {
  const [traceId, unsampled, failing] = ['a'.repeat(32), 'b'.repeat(32), 'c'.repeat(32)];
  await app.ended(await spawnIn(unsampled, '@quiet', '00'));
  const runId = await spawnIn(traceId, '@parent ZEBRA');
  const child = `${RUN} > execute_tool delegate_task > invoke_agent main`;
  expect(await pathsOf(traceId, 13)).toEqual([
    'request',
    RUN,
    ...Array(3).fill(`${RUN} > chat small`),
    `${RUN} > execute_tool delegate_task`,
    child,
    `${child} > chat small`,
    `${child} > queue subagent`,
    `${RUN} > execute_tool read`,
    ...Array(2).fill(`${RUN} > queue subagent`),
    `${RUN} > send hook`,
  ]);
  const [request] = find(traceId, 'POST /v1/sessions/:key/spawn');
  const [chat] = find(traceId, 'chat small');
  expect(request?.attributes).toMatchObject({ 'http.response.status_code': 202 });
  expect(chat?.pod).not.toBe(request?.pod);
  expect(chat?.attributes).toMatchObject({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'scripted',
    'gen_ai.usage.input_tokens': 100,
    'offshoot.run.id': runId,
  });
  expect(find(traceId, 'execute_tool read')[0]?.attributes).toMatchObject({ 'error.type': 'tool_error' });
  const post = sink.received.find(({ body }) => body.data.results[0].runId === runId);
  expect(post?.headers.traceparent).toBe(`00-${traceId}-${find(traceId, 'send hook')[0]?.spanId}-01`);

  const { error } = await app.ended(await spawnIn(failing, '@refused'));
  await pathsOf(failing, 5);
  expect(find(failing, 'invoke_agent main')[0]?.attributes).toMatchObject({ 'error.type': error.code });
  expect(spans.filter((span) => span.traceId === unsampled)).toEqual([]);
  expect(JSON.stringify(spans)).not.toContain('ZEBRA');

  const ends = app.workers[0]?.output.split('\n').filter((line) => line.includes(`"request-${traceId}"`));
  expect(ends?.map((line) => JSON.parse(line).msg)).toEqual(['run accepted', 'run ended', 'run ended']);
});

test('a run stays in its trace when its worker is killed, and text is there when asked for', async () => {
  const traceId = 'd'.repeat(32);
  await spawnIn(traceId, `@moved OKAPI ${PROVIDER_KEY}`);
  await until('the first claim', () => app.callsBy('moved').length && find(traceId, 'queue subagent').length);
  await app.workers[0]?.stop();
  await app.addWorker({ OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' });
  expect(await pathsOf(traceId, 6)).toEqual([
    'request',
    RUN,
    `${RUN} > chat small`,
    ...Array(2).fill(`${RUN} > queue subagent`),
    `${RUN} > send hook`,
  ]);
  expect(find(traceId, 'chat small')[0]?.attributes).toMatchObject({
    'gen_ai.input.messages': expect.stringContaining('OKAPI [redacted]'),
    'gen_ai.output.messages': expect.stringContaining('said moved'),
  });
});

test('every kind of answer has a request id', async () => {
  const idOf = async (method: string, path: string, headers = {}) =>
    (await app.send(method, path, method === 'POST' ? {} : undefined, headers)).headers.get('x-request-id');
  for (const path of ['/v1/me', '/v1/runs/nothing', '/nowhere', '/v1/%zz', '/healthz', '/docs']) {
    expect(await idOf('GET', path, { 'x-request-id': 'mine' }), path).toBe('mine');
  }
  expect(await idOf('POST', '/mcp', { 'x-request-id': 'mine' })).toBe('mine');
  expect(await idOf('POST', '/mcp', { 'x-request-id': 'mine', authorization: 'Bearer wrong' })).toBe('mine');
  for (const headers of [{}, { 'x-request-id': 'two words' }, { 'x-request-id': 'x'.repeat(129), traceparent: '?' }]) {
    expect(await idOf('GET', '/v1/me', headers)).toMatch(/^[\da-f-]{36}$/);
  }
});

test('a stream of events puts no warning into the log', async () => {
  const key = await app.session();
  const headers = { authorization: `Bearer ${app.key}`, accept: 'text/event-stream' };
  await (await fetch(`${app.api.url}/v1/sessions/${key}/events`, { headers })).body?.cancel();
  const { runId } = await app.spawn(key, '@later');
  await until('a later line', () => app.api.output.includes(runId));
  expect(app.api.output).not.toContain('MaxListenersExceededWarning');
});
