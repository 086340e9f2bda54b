// What a healthy server never does, played by a scripted one. test/faces has the client against the real product.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Offshoot, type OffshootOptions } from '../src/index.js';

type Step = (response: ServerResponse) => unknown;

const answer =
  (status: number, type: string, body: string): Step =>
  (response) =>
    response.writeHead(status, { 'content-type': type }).end(body);
const json = (body: object) => answer(200, 'application/json; charset=utf-8', JSON.stringify(body));
const problem = (status: number, code: string) =>
  answer(status, 'application/problem+json', JSON.stringify({ status, code, detail: `because ${code}` }));
const drop: Step = (response) => response.destroy();
const cut =
  (type: string, body: string): Step =>
  (response) =>
    response.writeHead(200, { 'content-type': type }).write(body, () => response.destroy());

async function scripted(steps: Step[], options: OffshootOptions = {}) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => steps[requests.push(request) - 1]?.(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { requests, offshoot: new Offshoot({ url, apiKey: 'key\r\n', ...options }) };
}

const spawn = { params: { key: 'agent:main:a/b' }, body: { task: 'x' } };

test('a POST is repeated under one idempotency key, and the next POST has another', async () => {
  const { offshoot, requests } = await scripted([
    drop,
    answer(502, 'text/html', '<p>'),
    json({ runId: 'r' }),
    json({}),
  ]);
  expect(await offshoot.call('spawn', spawn)).toEqual({ runId: 'r' });
  await offshoot.call('spawn', spawn);
  const keys = requests.map(({ headers }) => headers['idempotency-key']);
  expect(keys).toEqual([keys[0], keys[0], keys[0], expect.not.stringMatching(String(keys[0]))]);
  expect(requests[0]).toMatchObject({
    url: '/v1/sessions/agent%3Amain%3Aa%2Fb/spawn',
    headers: { authorization: 'Bearer key' },
  });
});

test('a refusal is thrown at once, and an outage once the retries are used up', async () => {
  const away = problem(503, 'unavailable');
  const { offshoot, requests } = await scripted([problem(429, 'child_limit'), away, away], { retries: 1 });
  await expect(offshoot.call('spawn', spawn)).rejects.toMatchObject({ code: 'child_limit', status: 429 });
  await expect(offshoot.call('spawn', spawn)).rejects.toMatchObject({ message: 'because unavailable' });
  expect(requests).toHaveLength(3);
});

test('a silent server counts as away, and another kind of server is named', async () => {
  const silent = await scripted([], { retries: 0, timeoutSeconds: 0.05 });
  await expect(silent.offshoot.call('whoAmI')).rejects.toMatchObject({ code: 'unreachable', status: null });
  const other = await scripted([answer(200, 'text/html', '<p>')]);
  await expect(other.offshoot.call('whoAmI')).rejects.toMatchObject({ code: 'unexpected_answer' });
});

test('a timeout of Infinity is no timeout', async () => {
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  const { offshoot } = await scripted([json({})], { timeoutSeconds: Infinity });
  expect(await offshoot.call('whoAmI')).toEqual({});
  // A longer delay counts as 1 ms.
  expect(timers.mock.calls.filter(([, delay = 0]) => delay >= 2 ** 31)).toEqual([]);
});

test('an abort ends the retrying with its own reason', async () => {
  const stop = new AbortController();
  const { offshoot } = await scripted([drop], { onRetry: () => stop.abort(new Error('enough')) });
  await expect(offshoot.runs.wait('r', { signal: stop.signal })).rejects.toThrow('enough');
});

test('bad settings and ids are refused before anything is sent', async () => {
  expect(() => new Offshoot({ url: 'localhost:7420', apiKey: 'k' })).toThrow('must be http://');
  expect(() => new Offshoot({ apiKey: '' })).toThrow('No API key');
  const { offshoot, requests } = await scripted([]);
  await expect(offshoot.call('stopSession', { params: { key: '..' } })).rejects.toThrow('key must not be ".."');
  expect(requests).toEqual([]);
});

test('a wrong endpoint or id from plain JavaScript is named, and nothing is sent', async () => {
  const { offshoot, requests } = await scripted([], { retries: 0, timeoutSeconds: 0.05 });
  await expect(offshoot.call('getRuns' as 'whoAmI')).rejects.toThrow('There is no endpoint "getRuns"');
  await expect(offshoot.runs.get(undefined as never)).rejects.toThrow('id must be a string, not undefined');
  await expect(offshoot.runs.wait(null as never)).rejects.toThrow('id must be a string, not null');
  await expect(offshoot.runs.stop({ runId: 'r' } as never)).rejects.toThrow('id must be a string, not an object');
  expect(requests).toEqual([]);
});

test('events go on after the last whole one', async () => {
  const event = (seq: number) => `id: ${seq}\ndata: {"seq":${seq}}\n\n`;
  const { offshoot, requests } = await scripted([
    answer(200, 'text/event-stream', `${event(1)}: ping\n\nevent: delta\ndata: {"text":"é"}\n\nid: 2\ndata: {"se`),
    drop,
    answer(200, 'text/event-stream', event(2)),
  ]);
  const heard: unknown[] = [];
  const options = { onDelta: ({ text }: { text: string }) => heard.push(text), onConnection: heard.push.bind(heard) };
  for await (const { seq } of offshoot.events('k', options)) if (heard.push(seq) && seq === 2) break;
  expect(heard).toEqual(['live', 1, 'é', 'reconnecting', 'reconnecting', 'live', 2]);
  expect(requests.at(-1)?.url).toBe('/v1/sessions/k/events?after=1&deltas=true');
});

test('a log has each line once, whether its stream is cut or ends early', async () => {
  const [running, ended] = [json({ endedAt: null }), json({ endedAt: 'now' })];
  const log = (text: string) => answer(200, 'text/plain', text);
  const steps = [running, cut('text/plain', 'a\nb'), running, log('a\nbb\n'), ended, log('a\nbb\nc\n')];
  const { offshoot } = await scripted(steps);
  const lines = [];
  for await (const line of offshoot.runs.logs('r', { follow: true })) lines.push(line);
  expect(lines).toEqual(['a', 'bb', 'c']);
});

test('the log of a quiet run is opened again, with no word of an outage', async () => {
  const quiet: Step = (response) => response.writeHead(200, { 'content-type': 'text/plain' }).write('a\n');
  const onRetry = vi.fn<() => void>();
  const steps = [json({ endedAt: null }), quiet, json({ endedAt: 'now' }), answer(200, 'text/plain', 'a\nb\n')];
  const { offshoot } = await scripted(steps, { timeoutSeconds: 60, onRetry });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const lines = offshoot.runs.logs('r', { follow: true });
  expect((await lines.next()).value).toBe('a');
  const next = lines.next();
  await vi.advanceTimersByTimeAsync(60_000);
  expect((await next).value).toBe('b');
  expect(onRetry).not.toHaveBeenCalled();
});

test('an abort ends events, logs and feeds, even with more of them already here', async () => {
  const { offshoot } = await scripted([
    answer(200, 'text/event-stream', 'data: {"seq":1}\n\ndata: {"seq":2}\n\n'),
    answer(200, 'text/plain', 'a\nb\n'),
    answer(200, 'application/json', '{"replies":[{"seq":1},{"seq":2}],"nextAfter":2}'),
  ]);
  const stop = new AbortController();
  const feeds = [
    offshoot.events('k', { signal: stop.signal }),
    offshoot.runs.logs('r', { signal: stop.signal }),
    offshoot.replies('k', { signal: stop.signal }),
  ];
  for (const feed of feeds) await feed.next();
  stop.abort(new Error('enough'));
  for (const feed of feeds) await expect(feed.next()).rejects.toThrow('enough');
});
