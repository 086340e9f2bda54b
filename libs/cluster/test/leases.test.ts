import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { clock } from '#clock/clock';
import { claimRun } from '#domain/runs/claim';
import { spawn } from '#domain/spawning/spawn';
import { migratedDatabase, openRepositories, TestPod, type Repositories } from '#test/store';
import { FACTS, order, ROOT } from '../../domain/test/support/world.js';
import { leaveCluster, renewLease } from '../src/lease.js';

const DAY = 86_400;
const worker = (id: string, leaseSeconds: number) => ({ id, leaseSeconds, isWorker: true, backend: 'postgres' });

let pod: TestPod;
let all: Repositories;

beforeAll(async () => {
  const url = await migratedDatabase();
  pod = new TestPod(url);
  all = await openRepositories(url);
});

afterAll(() => Promise.all([pod.close(), all.source.destroy()]));

async function claimedRun(): Promise<string> {
  return pod.run(await pod.createTree(), (d) => {
    const { id } = spawn(d, ROOT, order(), FACTS);
    claimRun(d, {
      runId: id,
      wake: d.run(id).wake,
      workerId: 'owner',
      prompt: { hash: 'empty', system: '', tools: [] },
      obstacle: null,
    });
    return id;
  });
}

test('a run is an orphan once its worker has let the lease lapse, or has stopped naming it', async () => {
  const runId = await claimedRun();
  const activity = { [runId]: { tool: null, quietMs: 0 } };

  await renewLease(pod.db, worker('owner', DAY), activity);
  expect(await all.work.orphans(0)).toEqual([]);

  await renewLease(pod.db, worker('owner', DAY), {});
  expect(await all.work.orphans(0)).toMatchObject([{ runId, epoch: 1 }]);

  await renewLease(pod.db, worker('owner', -1), activity);
  expect(await all.work.orphans(0)).toMatchObject([{ runId, epoch: 1 }]);
  // Postgres has been up for less than this lease, so the worker may only have been unable to renew.
  expect(await all.work.orphans(DAY)).toEqual([]);
});

test("the sweeper leaves a running run's deadline to its worker at first", async () => {
  const runId = await claimedRun();
  const dueAt = new Date('2030-01-01');
  const now = vi.spyOn(clock, 'now');
  onTestFinished(() => now.mockRestore());
  const isDueAfter = async (ms: number, status: string) => {
    await pod.db.query('UPDATE runs SET due_at = $2, status = $3 WHERE id = $1', [runId, dueAt, status]);
    now.mockReturnValue(dueAt.getTime() + ms);
    return (await all.work.dueTimers('run', 10, 0)).some(({ id }) => id === runId);
  };

  expect(await isDueAfter(2999, 'running')).toBe(false);
  expect(await isDueAfter(3000, 'running')).toBe(true);
  expect(await isDueAfter(0, 'waiting')).toBe(true);
});

test('one pod sweeps, until its role lapses or it leaves', async () => {
  expect(await all.deployment.holdSweeperRole('first', DAY)).toBe(true);
  expect(await all.deployment.holdSweeperRole('second', DAY)).toBe(false);

  expect(await all.deployment.holdSweeperRole('first', -1)).toBe(true);
  expect(await all.deployment.holdSweeperRole('second', DAY)).toBe(true);

  await leaveCluster(pod.db, 'first');
  expect(await all.deployment.holdSweeperRole('third', DAY)).toBe(false);
  await leaveCluster(pod.db, 'second');
  expect(await all.deployment.holdSweeperRole('third', DAY)).toBe(true);
});

test('a pod that has left cannot take the role back', async () => {
  await pod.db.query(`UPDATE deployment SET sweeper_until = '-infinity'`);
  await renewLease(pod.db, worker('leaving', DAY), {});
  expect(await all.deployment.holdSweeperRole('leaving', DAY)).toBe(true);
  await leaveCluster(pod.db, 'leaving');
  expect(await all.deployment.holdSweeperRole('leaving', DAY)).toBe(false);
  expect(await all.deployment.holdSweeperRole('staying', DAY)).toBe(true);
});

test('a pod takes the role from a live sweeper of the first release', async () => {
  await pod.db.query(`
    INSERT INTO pods (id, is_worker, backend, renewed_at, lease_until, activity)
    VALUES ('old', true, 'postgres', now(), now() + interval '1 day', '{}')`);
  await pod.db.query(`UPDATE deployment SET sweeper_id = 'old', sweeper_until = now() + interval '1 day'`);
  expect(await all.deployment.holdSweeperRole('new', DAY)).toBe(true);
  await leaveCluster(pod.db, 'old');
});
