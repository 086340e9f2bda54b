import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { spawn } from '#domain/spawning/spawn';
import type { Decider } from '#domain/tree/decision';
import { migratedDatabase, note, TestPod } from '#test/store';
import { FACTS, order, ROOT } from '../../domain/test/support/world.js';

let pod: TestPod;
beforeAll(async () => void (pod = new TestPod(await migratedDatabase())));
afterAll(() => pod.close());

const setPaused = (paused: boolean) => pod.db.query('UPDATE deployment SET spawning_paused = $1', [paused]);
afterEach(() => setPaused(false));

const spawnOne: Decider<unknown> = (d) => spawn(d, ROOT, order(), FACTS);
const trySpawn: Decider<unknown> = (d) => d.dryRun(spawnOne);
const spawnsIn = async (treeId: string) => (await pod.events(treeId)).filter(({ type }) => type === 'run.spawned');

test('a spawn in a cached tree takes one statement', async () => {
  const tree = await pod.createTree();
  pod.statements.length = 0;
  await pod.run(tree, spawnOne);
  expect(pod.statements).toEqual(['append_session_run']);
});

test.each([
  ['a spawn', spawnOne],
  ['a dry run of one', trySpawn],
])('a pause that came after the tree was cached refuses %s, and nothing else', async (_, decider) => {
  const [alone, busy] = [await pod.createTree(), await pod.createTree()];
  await setPaused(true);
  const outcomes = await Promise.allSettled([
    pod.run(alone, decider),
    pod.run(busy, decider),
    pod.run(busy, note('beside')),
  ]);
  const refused = { status: 'rejected', reason: { code: 'spawning_paused' } };
  expect(outcomes).toMatchObject([refused, refused, { value: 'beside' }]);
  expect([await spawnsIn(alone), await spawnsIn(busy)]).toEqual([[], []]);
});

test('a pause that was lifted after the tree was cached refuses nothing', async () => {
  await setPaused(true);
  const tree = await pod.createTree();
  await setPaused(false);
  await Promise.all([pod.run(tree, spawnOne), pod.run(tree, note('beside'))]);
  expect(await spawnsIn(tree)).toHaveLength(1);
});
