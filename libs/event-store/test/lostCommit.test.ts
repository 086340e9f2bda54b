import pg from 'pg';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import type { Decider } from '#domain/tree/decision';
import { idempotent } from '#domain/tree/idempotent';
import { gate } from '#test/model';
import { migratedDatabase, note, TestPod } from '#test/store';
import { startCommitProxy, type CommitProxy } from '../../../test/chaos/commitProxy.js';
import { ROOT } from '../../domain/test/support/world.js';

let proxy: CommitProxy;
let pod: TestPod;

beforeAll(async () => {
  const databaseUrl = await migratedDatabase();
  proxy = await startCommitProxy(() => databaseUrl);
  pod = new TestPod(proxy.url);
});

afterAll(async () => {
  await pod.close();
  await proxy.close();
});

/** Differs each time it is decided, so its answer shows which of the attempts the caller was told of. */
const uniqueNote: Decider<string> = (d) => note(d.newId())(d);

const commitsTo = (tree: string) => pod.commits.filter(({ head }) => head.treeId === tree && head.seq > 1);

test.each(['request', 'answer'] as const)(
  'an append whose %s is lost lands once, for each tree in it',
  async (loss) => {
    const trees = [await pod.createTree(), await pod.createTree()];
    const dropped = proxy.drop('append', loss);
    const answers = await Promise.all(trees.map((tree) => pod.run(tree, uniqueNote)));
    await dropped;

    for (const [index, tree] of trees.entries()) {
      expect(await pod.notes(tree)).toEqual([answers[index]]);
      expect(commitsTo(tree)).toHaveLength(1);
    }
  },
);

test('an append that arrives after its retry changes nothing', async () => {
  const tree = await pod.createTree();
  const network = gate();
  const arrived = proxy.drop('append', network.pass());
  const answer = await pod.run(tree, uniqueNote);
  network.open();
  await arrived;

  expect(await pod.notes(tree)).toEqual([answer]);
});

test.each(['request', 'answer'] as const)('a retry whose COMMIT loses its %s lands once too', async (loss) => {
  const tree = await pod.createTree();
  const dropped = Promise.all([proxy.drop('append', 'request'), proxy.drop('COMMIT', loss)]);
  const answer = await pod.run(tree, uniqueNote);
  await dropped;

  expect(await pod.notes(tree)).toEqual([answer]);
  expect(commitsTo(tree)).toHaveLength(1);
});

test('a caller who is told "unavailable" of a write that landed gets its answer under the same key', async () => {
  const tree = await pod.createTree();
  const command = idempotent({ sessionKey: ROOT, receiptId: 'key', fingerprint: 'body' }, uniqueNote);
  void Promise.all([proxy.drop('append', 'answer'), proxy.drop('COMMIT', 'request'), proxy.drop('COMMIT', 'request')]);
  await expect(pod.run(tree, command)).rejects.toMatchObject({ code: 'unavailable' });
  const landed = await pod.notes(tree);

  expect([await pod.run(tree, command)]).toEqual(landed);
  expect(await pod.notes(tree)).toEqual(landed);
});

test('an error that is no outage, while an answer is lost, applies nothing twice', async () => {
  const tree = await pod.createTree();
  // As when a password was rotated during a failover.
  const refused = Object.assign(new pg.DatabaseError('password authentication failed', 0, 'error'), { code: '28P01' });
  vi.spyOn(pod.db, 'transaction').mockRejectedValueOnce(refused);
  const dropped = proxy.drop('append', 'answer');
  const answers = await Promise.all([pod.run(tree, uniqueNote), pod.run(tree, uniqueNote)]);
  await dropped;

  expect(await pod.notes(tree)).toEqual(answers);
});
