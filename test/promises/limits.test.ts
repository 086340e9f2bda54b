import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { gate, type Gate } from '#test/model';
import { startOffshoot, type Offshoot } from '#test/offshoot';
import { needs } from '#test/programs';
import type { Rest } from '#test/rest';
import { until } from '#test/until';
import { LONG_LEASE, metric } from './stage.js';

const LANE = 3;
const BACKENDS = needs('redis-server') ? (['postgres', 'redis'] as const) : (['postgres'] as const);

describe.each(BACKENDS)('two APIs and two workers, with the queues in %s', (queues) => {
  let app: Offshoot;
  let apis: Rest[];
  let model: Gate;

  beforeAll(async () => {
    // The first process is an API and a worker. Each worker has room for two runs, so a full lane takes both.
    app = await startOffshoot({
      queues,
      subagents: { maxConcurrent: LANE, maxChildrenPerAgent: 5 },
      config: { cluster: { ...LONG_LEASE, workerConcurrency: 2 } },
      answer: () => model.pass().then(() => ({ text: 'done' })),
    });
    apis = [app, (await Promise.all([app.addApi(), app.addWorker()]))[0]];
  });

  afterAll(() => app.close());

  /** Twelve spawns at once, half through each API. Gives how many were accepted, and the codes of the rest. */
  async function race(key: string) {
    const answers = await Promise.all(
      Array.from({ length: 12 }, (_, nth) => apis[nth % 2]!.post(`/v1/sessions/${key}/spawn`, { task: 'work' })),
    );
    const refusals = answers.filter(({ status }) => status !== 202).map(({ body }) => body.code);
    return { accepted: answers.length - refusals.length, refusals: [...new Set(refusals)] };
  }

  test('the child limit and the lane hold, and every pod shows the same backlog', async () => {
    model = gate();
    const key = await app.session({ name: 'lane' });
    expect(await race(key)).toEqual({ accepted: 5, refusals: ['child_limit'] });
    await model.reached(LANE);
    for (const pod of [...apis, ...app.workers]) {
      expect(await metric(pod, 'offshoot_running{queue="subagent"}')).toBe(LANE);
      expect(await metric(pod, 'offshoot_backlog{queue="subagent"}')).toBe(5 - LANE);
      expect(await metric(pod, 'offshoot_backlog_age_seconds{queue="subagent"}')).toBeGreaterThan(0);
    }
    model.open();
    await app.inbox(key, 5);

    let [running, peak] = [0, 0];
    const events = await app.events(key);
    for (const { type } of events) {
      running += Number(type === 'run.started') - Number(type === 'run.completed');
      peak = Math.max(peak, running);
    }
    expect(peak).toBe(LANE);
    expect(new Set(events.flatMap(({ data }) => data.workerId ?? [])).size).toBe(2);
  });

  test('a budget of runs holds', async () => {
    model = gate();
    model.open();
    const key = await app.session({ name: 'budget', budget: { runs: 2 } });

    expect(await race(key)).toEqual({ accepted: 2, refusals: ['budget_exceeded'] });
    expect(await app.inbox(key, 2)).toHaveLength(2);
  });

  test('the counters of the pods add up to what was done', async () => {
    const pods = [...apis, ...app.workers];
    const sum = async (series: string) =>
      (await Promise.all(pods.map((pod) => metric(pod, series)))).reduce((total: number, one = 0) => total + one, 0);
    const calls = app.calls.length;

    await until(
      'every ending to be counted',
      async () => (await sum('offshoot_runs_total{status="completed"}')) === calls,
    );
    expect(await sum('offshoot_tokens_total{model="scripted/small",direction="input"}')).toBe(100 * calls);
    expect(await sum('offshoot_cost_usd_total{model="scripted/small"}')).toBeCloseTo(0.12 * calls);
    expect(await sum('offshoot_append_seconds_count')).toBeGreaterThan(0);
  });
});
