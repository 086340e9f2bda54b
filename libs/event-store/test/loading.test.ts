import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { delegate } from '#domain/batches/delegate';
import { endRun } from '#domain/runs/endRun';
import { archiveSession } from '#domain/sessions/archive';
import { receiveMessage } from '#domain/sessions/messages';
import { createSession } from '#domain/sessions/sessions';
import { updateSession } from '#domain/sessions/updateSession';
import { spawn } from '#domain/spawning/spawn';
import { failure } from '#domain/steps/nextMove';
import type { Decider } from '#domain/tree/decision';
import { pausable, pausably } from '#domain/tree/pausable';
import { migratedDatabase, TestPod } from '#test/store';
import { FACTS, order, ROOT, sessionRequest } from '../../domain/test/support/world.js';

let pods: [TestPod, TestPod];

beforeAll(async () => {
  const url = await migratedDatabase();
  pods = [new TestPod(url), new TestPod(url)];
});

afterAll(() => Promise.all(pods.map((pod) => pod.close())));

async function batchOf(count: number) {
  const treeId = await pods[0].createTree({ fanOut: { concurrency: 20 } });
  const batch = { tasks: Array.from({ length: count }, () => order()), announce: 'batch', call: null } as const;
  const { delegationId, runs } = await pods[0].run(
    treeId,
    pausable(function* (d) {
      return yield* pausably(delegate, d, ROOT, batch, FACTS);
    }),
  );
  /** The pods take turns, so each finds its copy of the tree out of date. */
  async function end(from: number, to: number): Promise<void> {
    for (let index = from; index < to; index++) {
      const [pod, other] = index % 2 ? pods : [pods[1], pods[0]];
      await pod.run(treeId, (d) => endRun(d, runs[index]!.id, failure('internal', 'ended')));
      other.log.noteHead(treeId, pod.commits.at(-1)!.head.seq);
    }
  }
  return { treeId, delegationId, end };
}

test("a run's end reads no more in a large batch than in a small one", async () => {
  async function charsRead(count: number): Promise<number> {
    const { end } = await batchOf(count);
    await end(0, 2);
    const spies = pods.map((pod) => vi.spyOn(pod.groupDb, 'query'));
    await end(2, 6);
    const answers = await Promise.all(spies.flatMap((spy) => spy.mock.results.map(({ value }) => value)));
    vi.restoreAllMocks();
    return JSON.stringify(answers).length;
  }
  expect(await charsRead(1000)).toBeLessThan(1.2 * (await charsRead(50)));
});

test('a batch is announced whole when pods took turns on it', async () => {
  const { treeId, end } = await batchOf(6);
  await end(0, 6);
  const announced = (await pods[0].events(treeId)).filter(({ type }) => type === 'announce.recorded');
  expect(announced).toMatchObject([{ data: { runIds: { length: 6 } } }]);
});

test("a batch's spec is read again after a repair", async () => {
  const { treeId, delegationId, end } = await batchOf(6);
  await end(0, 2);
  await pods[0].db.query(`UPDATE delegations SET spec = jsonb_set(spec::jsonb, '{announce}', '"each"') WHERE id = $1`, [
    delegationId,
  ]);
  await pods[0].db.query('UPDATE trees SET repairs = repairs + 1 WHERE id = $1', [treeId]);
  for (const pod of pods) {
    expect(await pod.run(treeId, (d) => d.tree.get('delegation', delegationId).spec.announce)).toBe('each');
  }
});

test('ids that were not found count towards the size of the cache', async () => {
  const treeId = await pods[0].createTree();
  const ids = Array.from({ length: 20 }, (_, index) => String(index).padEnd(4000, 'x'));
  await Promise.all(ids.map((id) => pods[1].run(treeId, (d) => d.tree.find('item', id))));
  expect(pods[1].log.peek(treeId)?.bytes).toBeGreaterThan(ids.join('').length);
});

test('a tree whose projections are missing takes no command', async () => {
  const treeId = await pods[0].createTree();
  await pods[0].db.query('DELETE FROM sessions WHERE tree_id = $1', [treeId]);
  await expect(pods[1].run(treeId, (d) => createSession(d, sessionRequest()))).rejects.toThrow('projections rebuild');
  expect(await pods[0].events(treeId)).toHaveLength(1);
});

/** Each attempt but the last ends in a load. The pod has not seen the tree. */
async function attemptsAt(treeId: string, decider: Decider<unknown>): Promise<number> {
  let attempts = 0;
  await pods[1].run(treeId, (d) => (attempts++, decider(d)));
  return attempts;
}

test('a wider fan-out loads its held runs at once', async () => {
  const { treeId } = await batchOf(100);
  expect(await attemptsAt(treeId, (d) => updateSession(d, ROOT, { fanOut: { concurrency: 100 } }))).toBeLessThan(6);
  expect(pods[1].commits.at(-1)?.events.filter(({ type }) => type === 'run.admitted')).toHaveLength(80);
});

test("archiving loads all of a session's runs at once", async () => {
  const treeId = await pods[0].createTree();
  const sessionKey = await pods[0].run(treeId, (d) => {
    const { sessionKey } = spawn(d, ROOT, order(), FACTS);
    for (let count = 0; count < 30; count++) {
      if (count > 0) receiveMessage(d, sessionKey, 'more', null);
      endRun(d, d.session(sessionKey).runId!, failure('internal', 'ended'));
    }
    return sessionKey;
  });
  expect(await attemptsAt(treeId, (d) => archiveSession(d, sessionKey))).toBeLessThan(6);
  expect(await pods[0].db.query('SELECT FROM runs WHERE tree_id = $1 AND archived', [treeId])).toHaveLength(30);
});
