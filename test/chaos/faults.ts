import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { sql } from '#test/postgres';
import { LEASE_SECONDS, type Cluster, type Seat } from './cluster.js';
import type { Dice } from './dice.js';

export interface Fault {
  name: string;
  /** Two faults never have the same target at once. */
  target: object;
  /** Whether the queue may forget that runs in flight hold slots. */
  voidsSlots?: boolean;
  /** Resolves when the target is back. */
  inflict(): Promise<void>;
}

const LEASE_MS = LEASE_SECONDS * 1000;

/** Gives a worker that has only just started a moment to get into a tool, so that the fault hits something. */
async function atWork({ postgres }: Cluster, { pod }: Seat): Promise<void> {
  const inTool = `
    SELECT FROM runs WHERE status = 'running' AND NOT held AND worker_id LIKE $1 AND state->>'calls' LIKE '%"started"%'`;
  for (const deadline = Date.now() + LEASE_MS; Date.now() < deadline; await sleep(50)) {
    if ((await sql(postgres.url, inTool, [`%-${pod.pid}-%`]).catch(() => [])).length > 0) return;
  }
}

async function restart(seat: Seat, signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
  await seat.stop(signal);
  await seat.start();
}

function onWorker(name: string, harm: (worker: Seat, dice: Dice) => Promise<void>, voidsSlots = false) {
  return (cluster: Cluster, dice: Dice): Fault => {
    const target = dice.pick(cluster.workers);
    return { name, target, voidsSlots, inflict: () => atWork(cluster, target).then(() => harm(target, dice)) };
  };
}

async function crash(server: { crash(): Promise<void>; start(): Promise<void> }, ms: number): Promise<void> {
  await server.crash();
  await sleep(ms);
  await server.start();
}

/** Empties the queues under running pods. */
export async function wipeQueues({ redis, postgres }: Cluster): Promise<void> {
  if (!redis) return void (await sql(postgres.url, 'DELETE FROM bullmq.job'));
  const client = new Redis(redis.url);
  await client.flushall();
  client.disconnect();
}

export const FAULTS: ((cluster: Cluster, dice: Dice) => Fault)[] = [
  onWorker('kill a worker', (worker) => restart(worker, 'SIGKILL')),

  onWorker('SIGTERM a worker', (worker) => restart(worker, 'SIGTERM')),

  onWorker(
    'freeze a worker',
    async ({ pod }, dice) => {
      pod.signal('SIGSTOP');
      await sleep(dice.int(1.25 * LEASE_MS, 2 * LEASE_MS));
      pod.signal('SIGCONT');
    },
    true,
  ),

  ({ apis }, dice) => {
    const target = dice.pick(apis);
    return { name: 'kill an API', target, inflict: () => restart(target, 'SIGKILL') };
  },

  (cluster, dice) => {
    const { redis, postgres } = cluster;
    return {
      name: 'wipe the queues',
      target: redis ?? postgres,
      voidsSlots: true,
      inflict: () => (redis && dice.oneIn(2) ? crash(redis, dice.int(0, LEASE_MS)) : wipeQueues(cluster)),
    };
  },

  ({ postgres }, dice) => ({
    name: 'crash Postgres',
    target: postgres,
    voidsSlots: true,
    inflict: () => crash(postgres, dice.int(0, 1.25 * LEASE_MS)),
  }),

  // An append whose outcome is lost is settled under the tree's lock, and so leads to the COMMIT that is dropped next.
  ({ proxy, postgres }, dice) => ({
    name: 'drop 20 connections at commit',
    target: postgres,
    async inflict() {
      const loss = () =>
        dice.oneIn(5) ? sleep(dice.int(0, 500)) : dice.pick(['answer', 'answer', 'request'] as const);
      for (let round = 0; round < 10; round++) {
        await Promise.all([proxy.drop('append', loss()), proxy.drop('COMMIT', loss())]);
      }
    },
  }),
];
