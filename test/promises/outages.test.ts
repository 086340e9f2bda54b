import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { gate } from '#test/model';
import { KEY, startOffshoot, type Offshoot } from '#test/offshoot';
import { runCli } from '#test/pods';
import { freePort } from '#test/processes';
import { needs } from '#test/programs';
import { until } from '#test/until';
import { eventsOf, LONG_LEASE, metric } from './stage.js';

test('while Postgres is away the API answers 503, and afterwards runs go on where they were', async () => {
  const model = gate();
  const app = await startOffshoot({
    ownPostgres: true,
    config: { cluster: LONG_LEASE },
    answer: () => model.pass().then(() => ({ text: 'done' })),
  });
  const key = await app.session();
  const { runId } = await app.spawn(key, '@patient');
  await model.reached();
  const spawnLate = () => app.post(`/v1/sessions/${key}/spawn`, { task: '@late' }, { 'idempotency-key': 'late' });

  await app.postgres!.crash();
  model.open();
  for (const answer of [await spawnLate(), await app.send('GET', `/v1/runs/${runId}`)]) {
    expect([answer.status, answer.body.code, answer.headers.get('retry-after')]).toEqual([503, 'unavailable', '1']);
  }
  expect((await app.send('GET', '/readyz')).status).toBe(503);
  expect((await app.send('GET', '/healthz')).status).toBe(200);
  expect(await metric(app, 'offshoot_running{queue="subagent"}')).toBeUndefined();

  await app.postgres!.start();
  await until('the spawn to be accepted', async () => (await spawnLate()).status === 202);
  expect((await app.inbox(key, 2)).map(({ results }) => results[0].status)).toEqual(['completed', 'completed']);
  expect(app.callsBy('patient')).toHaveLength(1);
  expect(await eventsOf(app, runId, 'run.started')).toHaveLength(1);
});

describe.runIf(needs('redis-server'))('with the queues in Redis', () => {
  const model = gate();
  let app: Offshoot;

  beforeAll(async () => {
    app = await startOffshoot({
      queues: 'redis',
      subagents: { maxConcurrent: 1 },
      config: { cluster: LONG_LEASE },
      answer: async ({ who }) => {
        if (who === 'first') await model.pass();
        return { text: 'done' };
      },
    });
  });

  afterAll(() => app.close());

  test('a backlog outlives a wipe, and each run is started once', async () => {
    const key = await app.session({ name: 'wiped' });
    await app.spawn(key, '@first');
    await model.reached();
    for (const who of ['second', 'third']) await app.spawn(key, `@${who}`);
    const redis = new Redis(app.redis!.url);
    await until('the jobs to be queued', async () => (await redis.zcard('bull:subagent:prioritized')) === 2);
    await redis.flushall();
    redis.disconnect();
    model.open();

    expect(await app.inbox(key, 3)).toHaveLength(3);
    expect(app.calls.map(({ who }) => who).sort()).toEqual(['first', 'second', 'third']);
  });

  test('a spawn is accepted without Redis, and kept though its API dies before it can add the job', async () => {
    const key = await app.session({ name: 'away' });
    const doomedApi = await app.addApi();
    const request = [`/v1/sessions/${key}/spawn`, { task: '@kept' }, { 'idempotency-key': 'once' }] as const;
    await app.redis!.crash();

    const accepted = await doomedApi.post(...request);
    await doomedApi.stop();
    expect(accepted.status).toBe(202);
    expect((await app.post(...request)).body).toEqual(accepted.body);
    expect((await app.send('GET', '/readyz')).status).toBe(200);

    await app.redis!.start();
    expect(await app.inbox(key, 1)).toMatchObject([{ results: [{ runId: accepted.body.runId, status: 'completed' }] }]);
  });

  test('a pod that would keep its queues in Postgres refuses to join', async () => {
    const env = { DATABASE_URL: app.databaseUrl, OFFSHOOT_API_KEY: KEY, PORT: String(await freePort()) };
    const { code, stderr } = await runCli(['serve', '--role', 'worker'], { cwd: app.folder, env });

    expect(code).toBe(1);
    expect(stderr).toContain('Set REDIS_URL alike on all pods');
  });
});
