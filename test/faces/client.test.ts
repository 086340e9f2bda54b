import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, expectTypeOf, test } from 'vitest';
import { z } from 'zod';
import { Offshoot, RunError } from '#client/index';
import { forever, gate, tool } from '#test/model';
import { startOffshoot, type Offshoot as Server } from '#test/offshoot';

const slow = gate();
const crowd = gate();
const held = gate();
let server: Server;
let offshoot: Offshoot;

beforeAll(async () => {
  server = await startOffshoot({
    subagents: { maxChildrenPerAgent: 3 },
    async answer({ who, step, toolResults, lastUser }) {
      if (who === 'broken') return { status: 400, error: 'no such luck' };
      if (who === 'slow') await slow.pass();
      if (who === 'crowd') await crowd.pass();
      if (who === 'held') return step === 0 ? held.pass().then(() => tool('read', { path: 'x' })) : { text: lastUser };
      if (who === 'verbose') return step === 0 ? tool('add', {}) : { text: String(toolResults).slice(0, 200) };
      if (who === 'tools') {
        const tools = [
          { name: 'add', args: { a: 2, b: 3 } },
          { name: 'fail', args: {} },
          { name: 'flood', args: {} },
        ];
        return step === 0 ? { tools } : { text: JSON.stringify(toolResults) };
      }
      return { text: JSON.stringify({ who }) };
    },
  });
  offshoot = new Offshoot({ url: server.api.url, apiKey: server.key });
});
afterAll(() => server.close());

const named = z.object({ who: z.string() });

test('a result is typed and transformed by its schema', async () => {
  const session = await offshoot.session();
  const { output } = await session.run('@ada', { output: named.transform(({ who }) => who.length) });
  expectTypeOf(output).toEqualTypeOf<number>();
  expect(output).toBe(3);

  const plain = await session.run('@bob', { output: { type: 'object', required: ['who'] } });
  expectTypeOf(plain.output).toBeUnknown();
  expect(plain.output).toEqual({ who: 'bob' });
});

test("plain JavaScript may pass the request's own outputSchema", async () => {
  const session = await offshoot.session();
  const options: object = { outputSchema: { type: 'object' } };
  const [outcome] = await (await session.delegate(['@bob'], options)).results();
  expect([(await session.run('@ada', options)).output, outcome?.run.output]).toEqual([{ who: 'ada' }, { who: 'bob' }]);
});

test('a run without the result asked for throws, with the run', async () => {
  const session = await offshoot.session();
  const failure = await session.run('@broken').catch((error) => error);
  expect(failure).toBeInstanceOf(RunError);
  expect(failure).toMatchObject({ run: { status: 'failed' }, message: expect.stringContaining('no such luck') });
  const picky = named.refine(({ who }) => who === 'eve', 'not eve');
  await expect(session.run('@ada', { output: picky })).rejects.toMatchObject({ code: 'invalid_output' });
});

test("the caller's tools are plain functions, and their failures go to the model", async () => {
  const session = await offshoot.session({
    tools: {
      add: { description: 'Adds', input: z.object({ a: z.number(), b: z.number() }), run: ({ a, b }) => a + b },
      fail: { description: 'Fails', input: { type: 'object' }, run: () => Promise.reject(new Error('out of stock')) },
      flood: { description: 'Floods', input: { type: 'object' }, run: () => 'x'.repeat(1_100_000) },
    },
  });
  const { output } = await session.run('@tools', { output: z.array(z.string()) });
  expect(output).toEqual(['5', expect.stringContaining('out of stock'), expect.stringMatching(/MiB|large/)]);
});

test('spawn is refused at the child limit, where run waits for room', async () => {
  const session = await offshoot.session();
  await Promise.all([1, 2, 3].map(() => session.spawn('@crowd')));
  await expect(session.spawn('@ada')).rejects.toMatchObject({ code: 'child_limit', status: 429 });
  const refused = gate();
  const watchful: typeof fetch = async (...request) => {
    const response = await fetch(...request);
    if (response.status === 429) refused.open();
    return response;
  };
  const other = new Offshoot({ url: offshoot.url, apiKey: server.key, fetch: watchful });
  const waiting = (await other.session({ name: session.key.replace('agent:main:', '') })).run('@ada');
  await refused.pass();
  crowd.open();
  expect((await waiting).status).toBe('completed');
});

test('a wide batch gives outcomes as they land, and in task order', async () => {
  const session = await offshoot.session({ fanOut: { concurrency: 4 }, metadata: { job: 'wide & far' } });
  const tasks = ['@slow', '@broken', ...Array.from({ length: 10 }, (_, n) => `@t${n}`)];
  const batch = await session.delegate(tasks, { output: named });
  const order = [];
  for await (const { run } of batch.asTheyEnd()) if (order.push(run.taskIndex) === 11) slow.open();
  expect([new Set(order).size, order.at(-1)]).toEqual([12, 0]);
  const results = await batch.results();
  expect(results.map((each) => (each.ok ? `@${each.output.who}` : '@broken'))).toEqual(tasks);

  const sizes = [];
  const query = { limit: 5, metadata: { job: 'wide & far' } };
  for await (const page of offshoot.pages('listRuns', { query })) sizes.push(page.runs.length);
  expect(sizes).toEqual([5, 5, 2]);
});

test('a spawn whose answer is lost starts one run', async () => {
  let lost = 0;
  const lossy = async (url: string, init: RequestInit) => {
    const response = await fetch(url, init);
    if (url.endsWith('/spawn') && lost++ === 0) throw new Error('lost on the way back');
    return response;
  };
  const session = await new Offshoot({ url: offshoot.url, apiKey: server.key, fetch: lossy }).session();
  const { runId } = await session.run('@ada');
  expect(lost).toBe(2);
  expect((await offshoot.tree(session.key)).runs.map((run) => run.runId)).toEqual([runId]);
});

test('an error too long for one request still goes to the model', async () => {
  const run = () => Promise.reject(new Error('noise '.repeat(200_000)));
  const session = await offshoot.session({ tools: { add: { description: 'Adds', input: { type: 'object' }, run } } });
  expect(await session.run('@verbose')).toMatchObject({ result: expect.stringContaining('noise') });
});

test('serving the tools of an erased session ends with that refusal', async () => {
  const session = await offshoot.session({
    tools: { add: { description: 'Adds', input: { type: 'object' }, run: () => 5 } },
  });
  await session.erase();
  await expect(session.serveTools()).rejects.toMatchObject({ code: 'erased' });
});

test("a tool's answer that comes after an erasure is dropped, and not sent again as an error", async () => {
  const answers: Promise<Response>[] = [];
  const answered = gate();
  async function watchful(url: string, init: RequestInit): Promise<Response> {
    // Only the first poll is answered, so that the erasure is met by the tool's answer alone.
    if (/tool-calls\?after=[1-9]/.test(url)) return forever();
    if (!url.endsWith('/result')) return fetch(url, init);
    answers.push(fetch(url, init));
    const response = await answers.at(-1)!;
    const body = await response.text();
    answered.open();
    return new Response(body, response);
  }
  const client = new Offshoot({ url: offshoot.url, apiKey: server.key, fetch: watchful });
  const run = (): Promise<unknown> => session.erase();
  const session = await client.session({ tools: { add: { description: 'Adds', input: { type: 'object' }, run } } });
  await session.spawn('@verbose');
  const stop = new AbortController();
  const serving = session.serveTools({ signal: stop.signal });
  await answered.pass();
  // The refusal is already in memory, so one more round trip outlasts its handling.
  await client.call('whoAmI');
  stop.abort();
  await serving;
  expect(await Promise.all(answers)).toMatchObject([{ status: 410 }]);
});

test("a wait and a tool's answer outlast a rate limit, which a call hears of at once", async () => {
  const refused = new Set<string>();
  async function limited(url: string, init: RequestInit): Promise<Response> {
    const kind = /\/v1\/(me|tool-calls|runs)\b/.exec(url)?.[1];
    if (!kind || refused.has(kind)) return fetch(url, init);
    refused.add(kind);
    const headers = { 'content-type': 'application/problem+json' };
    return new Response('{"code": "rate_limited", "detail": "Slow down"}', { status: 429, headers });
  }
  const client = new Offshoot({ url: offshoot.url, apiKey: server.key, fetch: limited });
  await expect(client.call('whoAmI')).rejects.toMatchObject({ code: 'rate_limited' });
  const session = await client.session({
    tools: { add: { description: 'Adds', input: { type: 'object' }, run: () => 5 } },
  });
  expect((await session.run('@tools', { output: z.array(z.string()) })).output[0]).toBe('5');
  expect(refused.size).toBe(3);
});

test('a run is steered by its id, and heard of in events, log and inbox', async () => {
  const session = await offshoot.session();
  const child = await session.spawn('@held');
  await held.reached();
  await offshoot.runs.steer(child.runId, 'turn left');
  held.open();

  const log = [];
  for await (const line of offshoot.runs.logs(child.runId, { follow: true })) log.push(line);
  expect(log.at(-1)).toContain('status: completed');
  expect((await child.result()).result).toContain('turn left');

  let seen = 0;
  for await (const { seq, type } of session.events()) {
    expect(seq).toBe(++seen);
    if (type === 'announce.recorded') break;
  }
  for await (const { id, results } of session.announcements()) {
    expect(results[0]?.runId).toBe(child.runId);
    expect(await session.ack(id)).toMatchObject({ delivery: 'delivered' });
    break;
  }
  expect(await offshoot.call('claimAnnouncement', { params: { key: session.key } })).toBeNull();
});

test('a hosted session answers in its replies', async () => {
  const session = await offshoot.session({ kind: 'hosted' });
  await session.send('@ada');
  const replies = session.replies();
  expect((await replies.next()).value).toMatchObject({ text: '{"who":"ada"}' });
  await replies.return();
});

test('a literal message goes to the model, though it starts with a slash', async () => {
  const session = await offshoot.session({ kind: 'hosted' });
  expect(await session.send('/agents')).toMatchObject({ text: 'No sub-agents.' });
  expect(await session.send('/agents', { literal: true })).toHaveProperty('runId');
});

test('importing the client loads one package', async () => {
  const hook = `export const resolve = (name, from, next) => {
    if (!/^(\\.|offshoot\\/client$|eventsource-parser$)/.test(name)) throw new Error('It loads ' + name);
    return next(name, from);
  };`;
  const program = `import { register } from 'node:module';
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    console.log(typeof (await import('offshoot/client')).Offshoot);`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program]);
  expect(stdout).toBe('function\n');
});
