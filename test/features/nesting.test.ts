import { describe, expect, test } from 'vitest';
import { forever, gate, tool } from '#test/model';
import type { Json } from '#test/rest';
import { after, expectProblem, lastResult, script, stage, together } from './stage.js';

// A lane of one: whatever waits and still holds its slot hangs these tests.
const app = stage({
  subagents: { maxConcurrent: 1, maxSpawnDepth: 3 },
  config: { delegation: { max_concurrent_children: 60 } },
});

const spawn = (task: string) => tool('sessions_spawn', { task });
const DELEGATION = /^(sessions_|subagents|delegate_task|agents_list|message)/;

/** An orchestrator that waits for a child, which is inside a model call. */
async function waitingTree() {
  const child = script(forever);
  const top = await app.start(script(spawn(child.tag), 'Waiting.').tag);
  const call = await child.call(0);
  const [below] = await app.children(top.childSessionKey);
  return { top, below, call };
}

test('a tree three deep ends on a lane of one, and each result goes up one level', async () => {
  const leaf = script('Leaf result.');
  const middle = script(together(spawn(leaf.tag), tool('sessions_yield')), 'Middle result.');
  const top = script(spawn(middle.tag), 'Not yet.', 'Top result.');
  const { key } = await app.start(top.tag);
  const [{ results }] = await app.inbox(key, 1);
  expect(results).toMatchObject([
    { result: 'Top result.', role: 'orchestrator', usage: { total: 330 }, treeUsage: { total: 660 } },
  ]);
  expect(await app.inbox(key)).toHaveLength(1);
  expect(middle.calls[1]!.lastUser).toContain('Leaf result.');
  expect(top.calls[2]!.all).toContain('Middle result.');
  expect(top.calls[2]!.all).not.toContain('Leaf result.');

  const offered = ({ calls }: typeof top) => calls[0]!.toolNames.filter((name) => DELEGATION.test(name)).sort();
  expect(offered(top).join(' ')).toBe(
    'delegate_task sessions_history sessions_list sessions_spawn sessions_yield subagents',
  );
  expect(offered(leaf)).toEqual([]);
  const { childSessionKey } = JSON.parse(middle.calls[1]!.toolResults[0]!);
  expect(childSessionKey).toMatch(/^agent:main(:subagent:[\da-f-]{36}){3}$/);
  await expectProblem(app.trySpawn(childSessionKey, {}), 403, 'depth_limit', 'maxSpawnDepth');
});

test("an orchestrator's delegate_task returns the results, and its children are leaves unless it says otherwise", async () => {
  const [plain, promoted] = [script('One.'), script({ status: 400, error: 'Broken' })];
  const tasks = [{ goal: plain.tag }, { goal: promoted.tag, role: 'orchestrator' }];
  const top = script(tool('delegate_task', { tasks }));
  const key = await app.external();
  await app.ok(app.delegate(key, { goal: top.tag, role: 'orchestrator' }, '?wait=60'));
  expect(lastResult(top.calls[1]!).results).toMatchObject([
    { task_index: 0, status: 'completed', summary: 'One.', timeout_phase: null },
    { task_index: 1, status: 'failed', summary: null, error: expect.stringContaining('Broken') },
  ]);
  expect(top.calls).toHaveLength(2);
  expect([plain, promoted].map(({ calls }) => calls[0]!.toolNames.includes('delegate_task'))).toEqual([false, true]);
});

test('an orchestrator reaches neither its sibling nor its requester', async () => {
  const key = await app.external();
  const sibling = await app.ended((await app.spawn(key, 'a')).runId);
  const nosy = script(
    together(
      tool('sessions_list'),
      tool('subagents', { action: 'stop', target: sibling.runId }),
      tool('sessions_history', { sessionKey: sibling.sessionKey }),
      tool('sessions_history', { sessionKey: key }),
    ),
  );
  await app.ended((await app.spawn(key, nosy.tag)).runId);
  expect(nosy.calls[1]!.toolResults.map((text) => JSON.parse(text))).toMatchObject([
    { sessions: [] },
    ...Array(3).fill({ code: 'not_found' }),
  ]);
});

test('a full lane does not silence a conversation', async () => {
  const key = await app.external();
  await app.stuck(key);
  expect((await app.turn(await app.hosted(), 'Hello')).result).toBe('done');
  await app.ok(app.post(`/v1/sessions/${key}/stop`));
});

test('one turn starts at most 50 children, and may still control them', async () => {
  const blocker = await app.external();
  await app.stuck(blocker);
  const main = script(
    tool('delegate_task', { tasks: Array(50).fill({ goal: 'a' }) }),
    spawn('One more'),
    tool('subagents', { action: 'stop', target: 'all' }),
  );
  await app.turn(await app.hosted(), main.tag);
  expect(lastResult(main.calls[2]!).code).toBe('turn_spawn_limit');
  expect(lastResult(main.calls[3]!).runIds).toHaveLength(50);
  await app.ok(app.post(`/v1/sessions/${blocker}/stop`));
});

describe('when an orchestrator', () => {
  test('is stopped, its descendants stop, and only it is announced', async () => {
    const { top, below, call } = await waitingTree();
    expect((await app.run(top.runId)).status).toBe('waiting');
    await app.ok(app.control(top.key, top.runId, 'stop'));
    expect(await app.ended(below.runId)).toMatchObject({ status: 'interrupted', exitReason: 'cancelled' });
    expect(await app.inbox(top.key)).toMatchObject([{ results: [{ runId: top.runId, partialResult: 'Waiting.' }] }]);
    await expect.poll(() => call.signal.aborted, { timeout: 60_000 }).toBe(true);
  });

  test('has a child stopped from above, it hears so and goes on', async () => {
    const { top, below } = await waitingTree();
    await app.ok(app.control(top.key, below.sessionKey, 'stop'));
    expect(await app.ended(top.runId)).toMatchObject({ status: 'completed', apiCalls: 3 });
  });

  test('fails, its children are cancelled, and a result that it never read goes up', async () => {
    const held = gate();
    const top = await app.start(script(together(spawn('a'), spawn('b')), after(held, { status: 400 })).tag);
    await held.reached();
    const [second, first] = await app.children(top.childSessionKey);
    await app.ok(app.control(top.key, first.runId, 'stop'));
    held.open();
    const heard = (await app.inbox(top.key, 2)).map(({ results }: Json) => results[0].runId);
    expect(heard.sort()).toEqual([first.runId, top.runId].sort());
    expect((await app.run(second.runId)).exitReason).toBe('cancelled');
  });
});
