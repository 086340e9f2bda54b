import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { clock } from '#clock/clock';
import { openDataSource } from '#database/dataSource';
import { NO_USAGE } from '#domain/usage';
import { migratedDatabase, TestPod } from '#test/store';
import { ROOT } from '../../domain/test/support/world.js';
import type { KnownKey } from '../src/keys/apiKeys.js';
import { countUsage } from '../src/usage/countUsage.js';
import { sealUsage } from '../src/usage/rebuildUsage.js';
import { UsageService } from '../src/usage/usageService.js';

const KEY = { tenant: 'default', role: 'auditor', agents: null } as KnownKey;
const at = (second: number): Date => new Date(Date.UTC(2030, 0, 1, 23, 59) + second * 1000);

let pod: TestPod;
let source: Awaited<ReturnType<typeof openDataSource>>;
beforeEach(async () => {
  const url = await migratedDatabase();
  pod = new TestPod(url);
  source = await openDataSource(url, [], {});
});
afterEach(async () => {
  vi.restoreAllMocks();
  await Promise.all([pod.close(), source.destroy()]);
});

async function bill(treeId: string, second: number, input: number, costUsd: number | null = null): Promise<void> {
  vi.spyOn(clock, 'now').mockReturnValue(at(second).getTime());
  const usage = { ...NO_USAGE, input, total: input, costUsd };
  await pod.run(treeId, (d) => d.emit(ROOT, 'attempt.billed', { step: 1, model: 'some/model', usage }));
}

const report = (groupBy: string, from?: Date, to?: Date) =>
  new UsageService(pod.db, source).report(KEY, { groupBy, from, to });

const tokens = async (from: number, to: number): Promise<number> =>
  (await report('model', at(from), at(to)))[0]?.usage.total ?? 0;

test('the calls of a minute share a row, and any range of time still has exactly its own', async () => {
  const trees = [await pod.createTree(), await pod.createTree()];
  // 59 comes after 61, as from a pod whose clock is behind.
  const seconds = [0, 10, 10.5, 30, 61, 59, 90, 120, 121];
  for (const [index, second] of seconds.entries()) {
    for (const treeId of trees) await bill(treeId, second, 2 ** index);
    if (index % 2) await countUsage(pod.db, trees);
  }
  const bounds = [-1, 0, 10, 10.25, 59, 60, 60.5, 90.001, 120, 180];
  for (const from of bounds) {
    for (const to of bounds) {
      const each = seconds.reduce((sum, second, index) => sum + (second >= from && second < to ? 2 ** index : 0), 0);
      expect(await tokens(from, to), `${from} to ${to}`).toBe(2 * each);
    }
  }
  expect(await pod.db.query('SELECT FROM usage_entries')).toHaveLength(2 * 3);
  expect(await report('day')).toMatchObject([
    { day: '2030-01-01', usage: { total: 2 * (1 + 2 + 4 + 8 + 32) } },
    { day: '2030-01-02', usage: { total: 2 * (16 + 64 + 128 + 256) } },
  ]);
});

test('an entry of one call, without a key, is read beside those that sum', async () => {
  const treeId = await pod.createTree();
  await bill(treeId, 10, 1);
  await countUsage(pod.db, [treeId]);
  await pod.db.query('UPDATE usage_entries SET key = DEFAULT, last_seq = DEFAULT');
  expect(await tokens(5, 15)).toBe(1);
  await bill(treeId, 20, 2);
  expect([await tokens(0, 60), await tokens(5, 15), await tokens(15, 25)]).toEqual([3, 1, 2]);
});

test('a cost is kept when calls without a price join its row', async () => {
  const treeId = await pod.createTree();
  const costs = [];
  for (const cost of [null, 0.25, null, 0.5]) {
    await bill(treeId, 0, 1, cost);
    costs.push((await report('model'))[0]?.usage.costUsd);
  }
  expect(costs).toEqual([null, 0.25, 0.25, 0.75]);
});

test('pods that count the same trees at once count each call once', async () => {
  const trees = [await pod.createTree(), await pod.createTree()];
  for (let round = 0; round < 20; round++) {
    for (const treeId of trees) await bill(treeId, round, 1);
    await Promise.all([trees, trees.toReversed(), trees, trees.slice(1)].map((some) => countUsage(pod.db, some)));
  }
  expect(await tokens(0, 60)).toBe(40);
  expect(await pod.db.query('SELECT tokens::int FROM usage_days')).toEqual([{ tokens: 40 }]);
});

test("an erased tree's calls count at the time of the first of their minute", async () => {
  const treeId = await pod.createTree();
  await bill(treeId, 10, 1);
  await bill(treeId, 20, 2);
  await bill(treeId, 70, 4);
  for (let times = 0; times < 2; times++) await sealUsage(pod.db, treeId);
  expect([await tokens(0, 5), await tokens(5, 15), await tokens(15, 65), await tokens(65, 75)]).toEqual([0, 3, 0, 4]);
  expect(await pod.db.query('SELECT FROM usage_entries WHERE key IS NOT NULL')).toEqual([]);
});
