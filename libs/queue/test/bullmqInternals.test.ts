// libs/queue relies on parts of BullMQ that are not its public API. Each test names one, and fails when it moves.
import { readFileSync } from 'node:fs';
import { getQueueToken } from '@nestjs/bullmq';
import { PostgresConnection, PostgresQueueBackend, Worker, type Queue } from 'bullmq';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { QueueConnection } from '#queue/queueConnection';
import type { Job } from '#queue/queues';
import { QueueWorker } from '#queue/queueWorker';
import { freshDatabase } from '#test/postgres';
import { until } from '#test/until';
import { openQueues } from './openQueues.js';
import { backends, liftDeadlines, useServer } from './services.js';

const job: Job = { queue: 'main', treeId: 'tree', id: 'run', wake: 1, priority: 1, delayMs: 0 };
const onPostgres = async () => openQueues({ redisUrl: null, databaseUrl: await freshDatabase() });

test('the version is pinned', () => {
  const { dependencies } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
  expect(dependencies.bullmq).toMatch(/^\d+\.\d+\.\d+$/);
});

test('a job passes through each method of Worker that QueueWorker overrides', async () => {
  const overridden = ['moveToActive', 'processJob', 'callProcessJob'];
  expect(Object.getOwnPropertyNames(Worker.prototype)).toEqual(expect.arrayContaining(overridden));
  const spies = overridden.map((name) => vi.spyOn(QueueWorker.prototype as any, name));
  const queues = await onPostgres();
  queues.add([job]);
  await new Promise((taken) => queues.consume('main', 1, async () => taken(true)));
  for (const spy of spies) expect(spy).toHaveBeenCalled();
});

test("the Postgres backend's `run` gets the two commands that are replaced, and they never reach Postgres", async () => {
  liftDeadlines();
  const sent = vi.spyOn(PostgresQueueBackend.prototype as any, 'run');
  const queues = await onPostgres();
  const backend = queues.app.get<Queue>(getQueueToken('main')).getBackend();
  const asked = vi.spyOn(backend as any, 'run');
  await backend.moveToActive('token');
  queues.add([job, { ...job, id: 'other' }]);
  await until('the jobs', async () => (await queues.count('main')) === 2);
  const commands = (spy: typeof sent) => spy.mock.calls.map(([command]) => command);
  for (const replaced of ['add_jobs_bulk', 'next_signal']) {
    expect(commands(asked)).toContain(replaced);
    expect(commands(sent)).not.toContain(replaced);
  }
  expect(commands(sent)).toContain('add_flow');
});

test('the Postgres backend waits for readiness only through the `waitUntilReady` that is replaced', async () => {
  liftDeadlines();
  const originals = [PostgresConnection, PostgresQueueBackend].map((Class) =>
    vi.spyOn(Class.prototype, 'waitUntilReady'),
  );
  const queues = await onPostgres();
  expect(await queues.count('main')).toBe(0);
  for (const original of originals) expect(original).not.toHaveBeenCalled();
});

describe.each(backends)('on %s', (name) => {
  const server = useServer(name);

  test('`wakeWorkers` writes to the key or channel that an idle worker waits on', async () => {
    const connection = (await openQueues(server.urls())).app.get(QueueConnection);
    const backend = connection.createBackend('main', { connection: {} }, { withBlockingConnection: true });
    onTestFinished(() => backend.close(true));
    let woken: unknown;
    void backend.waitForJob(3600).then((marker) => (woken = marker));
    await until('the wake-up', () => connection.wakeWorkers('main').then(() => woken));
    expect(woken).toMatchObject({ score: 0 });
  });
});
