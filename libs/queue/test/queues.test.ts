import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import { describe, expect, test, vi } from 'vitest';
import type { JobQueues } from '#queue/jobQueues';
import type { Job, QueueName } from '#queue/queues';
import { gate } from '#test/model';
import { until } from '#test/until';
import { openQueues, type QueueOptions } from './openQueues.js';
import { backends, liftDeadlines, useServer } from './services.js';

const treeId = randomUUID();
const job = (id: string, rest: Partial<Job> = {}): Job => ({
  ...{ queue: 'subagent', treeId, id, wake: 1, priority: 1, delayMs: 0 },
  ...rest,
});
const jobs = (count: number) => Array.from({ length: count }, (_, n) => job(`job${n}`));
const holds = (queues: JobQueues, count: number, queue: QueueName = 'subagent') =>
  until(`${count} jobs`, async () => (await queues.count(queue).catch(() => -1)) === count);

/** A handler whose jobs last until the test ends them. */
function heldJobs() {
  const state = { started: [] as string[], peak: 0, running: [] as (() => void)[], open: false };
  const handler = async ({ id }: { id: string }) => {
    state.started.push(id);
    if (state.open) return;
    await new Promise<void>((resolve) => (state.peak = Math.max(state.peak, state.running.push(resolve))));
  };
  const releaseAll = () => {
    state.open = true;
    for (const end of state.running.splice(0)) end();
  };
  const starts = (count: number) => until(`${count} starts`, () => state.started.length >= count);
  return Object.assign(state, { handler, releaseAll, starts, releaseOne: () => state.running.shift()?.() });
}

describe.each(backends)('queues on %s', (backend) => {
  const server = useServer(backend);

  const open = (options: Partial<QueueOptions> = {}) => openQueues({ ...server.urls(), ...options });

  async function expectLaneOfTwo(queues: JobQueues, held: ReturnType<typeof heldJobs>) {
    liftDeadlines();
    queues.add(jobs(8));
    await holds(queues, 8);
    for (let ended = 0; ended <= 6; ended++) {
      await held.starts(ended + 2);
      held.releaseOne();
    }
    held.releaseAll();
    await holds(queues, 0);
    expect(held.peak).toBe(2);
    expect(held.started).toHaveLength(8);
  }

  test('opens while a new server is away, and works once it is there', async () => {
    await server.crash();
    const pods = await Promise.all([open(), open(), open()]);
    const held = heldJobs();
    for (const pod of pods) pod.consume('subagent', 64, held.handler);
    pods[0].add([job('dropped', { queue: 'main' })]);
    await expect(pods[0].count('main')).rejects.toThrow();
    await expect(pods[0].assertLaneSize()).rejects.toThrow();
    await pods[2].close();
    await server.start();
    await holds(pods[0], 0);
    await expectLaneOfTwo(pods[0], held);
    const main = pods[0].consume('main', 1, async () => {});
    await holds(pods[0], 0, 'main');
    await main.close();
  });

  test('keeps consuming, within the lane, after a crash', async () => {
    const queues = await open();
    const held = heldJobs();
    queues.consume('subagent', 64, held.handler);
    queues.consume('main', 1, async () => {});
    await holds(queues, 0);
    await server.crash();
    await server.start();
    await holds(queues, 0);
    await expectLaneOfTwo(queues, held);
  });

  if (backend === 'redis') {
    test('keeps the lane after a wipe that drops no connection', async () => {
      const queues = await open();
      const held = heldJobs();
      queues.consume('subagent', 64, held.handler);
      const redis = new Redis(server.urls().redisUrl!);
      await redis.flushall();
      redis.disconnect();
      await expectLaneOfTwo(queues, held);
    });
  }

  test('goes by priority, then arrival; a re-add is no new job, but a new wake-up is', async () => {
    liftDeadlines();
    const queues = await open();
    queues.add([job('last', { priority: 1e9 }), job('a:b', { priority: 5 }), job('c', { priority: 5 }), job('first')]);
    queues.add([job('first'), job('first', { wake: 2 })]);
    await holds(queues, 5);
    const seen: unknown[] = [];
    queues.consume('subagent', 1, async (taken) => void seen.push(taken));
    await holds(queues, 0);
    const order = [
      ['first', 1],
      ['first', 2],
      ['a:b', 1],
      ['c', 1],
      ['last', 1],
    ];
    expect(seen).toEqual(order.map(([id, wake]) => ({ treeId, id, wake })));
    expect(queues.errors).toEqual([]);
  });

  test('a job that failed is reported and can be added again; a delayed one comes due', async () => {
    liftDeadlines();
    const queues = await open();
    let attempts = 0;
    queues.consume('announce', 4, () => Promise.reject(new Error(`attempt ${++attempts}`)));
    for (const attempt of [1, 2]) {
      queues.add([job('hook', { queue: 'announce', delayMs: 20.5 })]);
      await until('the attempt', () => attempts === attempt);
      await holds(queues, 0, 'announce');
    }
    expect(queues.errors).toEqual([new Error('attempt 1'), new Error('attempt 2')]);
  });

  test('a paused worker takes nothing, and the slots it frees go to another', async () => {
    const [leaving, staying] = [heldJobs(), heldJobs()];
    const queues = await open();
    const consumer = queues.consume('subagent', 64, leaving.handler);
    queues.add(jobs(5));
    await leaving.starts(2);
    (await open()).consume('subagent', 64, staying.handler);
    consumer.stopTaking();
    staying.releaseAll();
    leaving.releaseAll();
    await consumer.close();
    await holds(queues, 0);
    expect(leaving.started).toEqual(['job0', 'job1']);
    expect(staying.started.sort()).toEqual(['job2', 'job3', 'job4']);
  });

  test('a job that is on its way when its worker closes goes to another', async () => {
    liftDeadlines();
    const [leaving, staying] = await Promise.all([open(), open()]);
    const answer = gate();
    const worker = leaving.consume('subagent', 1, () => Promise.reject(new Error('it was to be given back')));
    const fetch = worker.getBackend().moveToActive.bind(worker.getBackend());
    vi.spyOn(worker.getBackend(), 'moveToActive').mockImplementation(async (...asked) => {
      const fetched = await fetch(...asked);
      if (fetched[0]) await answer.pass();
      return fetched;
    });
    await until('the worker to wait for a job', () => vi.mocked(worker.getBackend().moveToActive).mock.calls.length);
    leaving.add([job('late')]);
    await answer.reached();
    const closed = leaving.close();
    const held = heldJobs();
    held.releaseAll();
    staying.consume('subagent', 1, held.handler);
    await holds(staying, 1);
    answer.open();
    await closed;
    await held.starts(1);
    expect(leaving.errors).toEqual([]);
  });

  test('jobs that are given back free the lane, and their worker can take jobs again later', async () => {
    const [sick, healthy] = [heldJobs(), heldJobs()];
    const [first, second] = await Promise.all([open(), open()]);
    const worker = first.consume('subagent', 64, sick.handler);
    first.add(jobs(3));
    await sick.starts(2);
    healthy.releaseAll();
    second.consume('subagent', 64, healthy.handler);
    worker.stopTaking();
    worker.giveBackJobs();
    await holds(first, 0);
    expect(healthy.started.sort()).toEqual(['job0', 'job1', 'job2']);

    await second.close();
    sick.releaseAll();
    worker.resumeTaking();
    first.add([job('later')]);
    await sick.starts(3);
    await holds(first, 0);
    expect(sick.started).toEqual(['job0', 'job1', 'later']);
  });

  test('an admitted job that is kept at the front keeps its history, and one that is not there yet is put there', async () => {
    liftDeadlines();
    const [first, second] = await Promise.all([open(), open()]);
    const [taken, unmoved, lost] = ['taken', 'unmoved', 'lost'].map((id) => ({ treeId, id, wake: 1 }));
    const stuck = heldJobs();
    const worker = first.consume('subagent', 1, stuck.handler);
    await first.moveToFront([taken]);
    await stuck.starts(1);
    worker.stopTaking();
    worker.giveBackJobs();
    await until('the job to be back', async () => (await first.countAtFront()) === 1);
    first.add([job('unmoved')]);
    await holds(first, 2);

    await first.keepAtFront([taken, unmoved, lost]);
    const seen: Record<string, unknown> = {};
    second.consume('subagent', 1, async ({ id, isAdmitted }, { attemptsStarted }) => {
      seen[id] = [isAdmitted, attemptsStarted];
    });
    await holds(second, 0);
    expect(seen).toEqual({ taken: [true, 2], unmoved: [true, 1], lost: [true, 1] });
  });

  test('jobs that were added just before the pod stops reach the queue', async () => {
    liftDeadlines();
    const [leaving, staying] = await Promise.all([open(), open()]);
    leaving.add(jobs(1500).map((each) => ({ ...each, queue: 'announce' })));
    await leaving.close();
    expect(await staying.count('announce')).toBe(1500);
    expect(leaving.errors).toEqual([]);
  });

  test('a job outlives its worker', async () => {
    const stuck = heldJobs();
    const dying = await open({ leaseSeconds: 1 });
    dying.consume('main', 1, stuck.handler);
    dying.add([job('orphan', { queue: 'main' })]);
    await stuck.starts(1);
    await dying.close();
    if (backend === 'redis') {
      // An earlier test's worker, with its long lease, has put off the next look for stalled jobs.
      const redis = new Redis(server.urls().redisUrl!);
      await redis.del('bull:main:stalled-check');
      redis.disconnect();
    }
    const heir = heldJobs();
    heir.releaseAll();
    (await open({ leaseSeconds: 1 })).consume('main', 1, heir.handler);
    await heir.starts(1);
    expect(heir.started[0]).toBe('orphan');
  });
});
