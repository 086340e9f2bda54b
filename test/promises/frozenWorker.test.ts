import pg from 'pg';
import { expect, test } from 'vitest';
import { gate } from '#test/model';
import { startOffshoot } from '#test/offshoot';
import { until } from '#test/until';
import { asked, eventsOf, SHORT_LEASE } from './stage.js';

test('a worker that freezes in the middle of a write loses its lock and its run, and the write is refused', async () => {
  const [stale, fresh] = [gate(), gate()];
  let isFrozen = false;
  const app = await startOffshoot({
    workers: 1,
    config: { cluster: SHORT_LEASE },
    answer: () =>
      isFrozen ? fresh.pass().then(() => ({ text: 'fresh' })) : stale.pass().then(() => ({ text: 'stale' })),
  });
  const frozen = app.workers[0]!;
  const key = await app.session();
  const { runId } = await app.spawn(key, '@contested');
  await stale.reached();

  // With its reply waiting for the tree's lock, no signal can stop the worker from trying to write it later.
  const blocker = new pg.Client(app.databaseUrl);
  await blocker.connect();
  await blocker.query('BEGIN; SELECT FROM trees FOR NO KEY UPDATE');
  stale.open();
  const blocked = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  await until('the worker to wait for the lock', async () => (await app.sql(blocked)).length > 0);
  frozen.signal('SIGSTOP');
  isFrozen = true;
  await blocker.end();

  await app.addWorker();
  await asked(app, 'contested', 'You were interrupted');
  frozen.signal('SIGCONT');
  // It exits only when it has nothing left to write.
  expect(await frozen.stop('SIGTERM')).toBe(0);
  fresh.open();

  expect(await app.ended(runId)).toMatchObject({ status: 'completed', result: 'fresh' });
  expect(await eventsOf(app, runId, 'run.progressed')).toMatchObject([{ text: 'fresh' }]);
  expect(await app.inbox(key, 1)).toHaveLength(1);
});
