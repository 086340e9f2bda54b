import { expect, test } from 'vitest';
import { restClient } from '#test/rest';
import { expectProblem, lastResult, script, stage } from './stage.js';
import { tool } from '#test/model';

const narrow = { name: 'narrow', key: 'narrow-key-0123456789abcdef', agents: ['writer'] };
const app = stage({
  subagents: { allowAgents: ['*'] },
  config: { auth: { keys: [narrow] }, agents: { list: [{ id: 'main' }, { id: 'writer' }] } },
});
const tasks = (count: number, each: (index: number) => object = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({ goal: 'Any task', ...each(index) }));

test('refuses a batch that its defaults or its schemas make too large, and starts nothing', async () => {
  const key = await app.external({ fanOut: { concurrency: 1 } });
  const wide = { context: 'x'.repeat(600_000), tasks: tasks(5000) };
  await expectProblem(app.delegate(key, wide), 400, 'batch_too_large', '32000000 characters');
  const varied = { tasks: tasks(101, (index) => ({ outputSchema: { const: index } })) };
  await expectProblem(app.delegate(key, varied), 400, 'batch_too_large', '101 different');
  expect(await app.children(key)).toEqual([]);
});

test('ends a page of large events early, and loses none', async () => {
  const key = await app.external({ fanOut: { concurrency: 1 } });
  await app.stuck(key);
  await app.ok(app.delegate(key, { context: 'x'.repeat(380_000), tasks: tasks(80) }));
  const first = await app.get(`/v1/sessions/${key}/events?limit=1000`);
  const all = await app.events(key);
  expect([first.hasMore, first.events.length < all.length]).toEqual([true, true]);
  expect(all.map(({ seq }) => seq)).toEqual(all.map((_, index) => index + 1));
  await app.post(`/v1/sessions/${key}/close`);
});

test('reads every instant that ISO 8601 allows', async () => {
  const { runId } = await app.finish('Any task');
  const { runs } = await app.get('/v1/runs?limit=1&from=0000-01-01T00:00:00%2B16:00');
  expect(runs).toMatchObject([{ runId }]);
});

test("keeps a key for one agent out of that agent's runs in another's tree", async () => {
  const { runId, sessionKey } = await app.finish('Any task', { agentId: 'writer' });
  const other = restClient(app.url, narrow.key);
  for (const path of [`/v1/runs/${runId}`, `/v1/sessions/${sessionKey}/transcript`]) {
    await expectProblem(other.send('GET', path), 404, 'not_found');
  }
  expect((await other.get('/v1/runs')).runs).toEqual([]);
});

test('takes an empty list of tools from a model as no choice', async () => {
  const child = script();
  const main = script(tool('sessions_spawn', { task: child.tag, tools: [] }));
  await app.say(await app.hosted(), main.tag);
  expect(lastResult(await main.call(1)).status).toBe('accepted');
  expect((await child.call(0)).toolNames).toContain('read');
});
