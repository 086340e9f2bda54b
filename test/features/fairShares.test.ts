import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { gate, type Gate } from '#test/model';
import { restClient, type Json, type Rest } from '#test/rest';
import { until } from '#test/until';
import { startWebhookSink } from '#test/webhookSink';
import { script, stage, type Stage } from './stage.js';

const LANE = 4;
const hanging = gate();
let isDown = true;
const sinks = {
  healthy: await startWebhookSink(),
  hanging: await startWebhookSink(() => hanging.pass().then(() => 200)),
  down: await startWebhookSink(() => (isDown ? 503 : 200)),
};
afterAll(() => Promise.all(Object.values(sinks).map((sink) => sink.close())));

const app = stage({
  subagents: {
    maxConcurrent: LANE,
    announceTimeoutMs: 120_000,
    announceRetry: { attempts: 20, baseDelayMs: 200, maxDelayMs: 1000 },
  },
  config: { channels: Object.fromEntries(Object.entries(sinks).map(([name, sink]) => [name, sink.channel])) },
});

const configure = (on: Stage, tenant: string, settings: object) =>
  on.ok(on.send('PUT', `/v1/admin/tenants/${tenant}`, settings));

async function newTenant(on: Stage, tenant: string, settings: object = {}): Promise<Rest> {
  await configure(on, tenant, settings);
  return restClient(on.url, (await on.ok(on.post('/v1/admin/keys', { name: 'ci', tenant }))).key);
}

async function delegate(as: Rest, goals: string[], session: object = {}): Promise<string> {
  const key = await as.session({ fanOut: { concurrency: goals.length }, ...session });
  await as.ok(as.post(`/v1/sessions/${key}/delegate`, { tasks: goals.map((goal) => ({ goal })), announce: 'each' }));
  return key;
}

/** Runs that stay in their model call until the test ends them. */
function heldRuns(on: Stage) {
  const running: { owner: string; held: Gate }[] = [];
  let isOver = false;
  const fills = (slots: number) => until(`${slots} runs`, () => running.length >= slots);
  const hold = (owner: string): Promise<string> => {
    const held = gate();
    running.push({ owner, held });
    return held.pass().then(() => 'done');
  };
  onTestFinished(async () => {
    isOver = true;
    for (const { held } of running) held.open();
    await until('an empty lane', async () => (await on.sql('SELECT 1 FROM runs WHERE ended_at IS NULL')).length === 0);
  });
  return {
    fills,
    tasks: (owner: string, count: number): string[] =>
      Array.from({ length: count }, () => script(() => (isOver ? 'done' : hold(owner))).tag),
    owners: () => running.map(({ owner }) => owner).sort(),
    async replaceOldest(times: number, slots = LANE) {
      for (let done = 0; done < times; done++) {
        await fills(slots);
        running.shift()?.held.open();
      }
      await fills(slots);
    },
  };
}

/** A worker that has noticed that tenants compete begins to admit runs, and first deletes stale admissions. */
async function untilContentionIsNoticed(on: Stage): Promise<void> {
  await on.sql(`INSERT INTO lane_admissions (run_id, tree_id, wake) VALUES ('stale', gen_random_uuid(), 0)`);
  await until('an admission', async () => (await on.sql('SELECT FROM lane_admissions WHERE wake = 0')).length === 0);
}

describe('a full lane', () => {
  // A sweep that crosses an admission can take that job from the front, and its slot then goes out of turn.
  const unswept = stage({
    subagents: { maxConcurrent: LANE },
    config: { cluster: { leaseSeconds: 60, sweepSeconds: 3600 } },
  });

  test("goes to tenants by their weights, and then to a tenant's trees, however many runs each has", async () => {
    const runs = heldRuns(unswept);
    const [many, heavy] = [await newTenant(unswept, 'many'), await newTenant(unswept, 'heavy', { weight: 3 })];
    await delegate(many, runs.tasks('many', LANE));
    await runs.fills(LANE);
    for (const [name, size] of Object.entries({ wide: 40, medium: 20, narrow: 10 })) {
      await delegate(heavy, runs.tasks(name, size), { name });
    }
    for (const [nth, task] of runs.tasks('many', 24).entries()) await delegate(many, [task], { name: `s${nth}` });
    await untilContentionIsNoticed(unswept);
    await runs.replaceOldest(2 * LANE);
    for (let round = 0; round < LANE; round++) {
      await runs.replaceOldest(1);
      expect(runs.owners()).toEqual(['many', 'medium', 'narrow', 'wide']);
    }
  });

  test('holds a tenant to its maxConcurrent, leaves the rest to others, and follows a change', async () => {
    const runs = heldRuns(app);
    const [capped, free] = [await newTenant(app, 'capped', { maxConcurrent: 1 }), await newTenant(app, 'free')];
    await delegate(capped, runs.tasks('capped', 12));
    await runs.replaceOldest(3, 1);
    expect(runs.owners()).toEqual(['capped']);
    await delegate(free, runs.tasks('free', LANE - 1));
    await runs.replaceOldest(1);
    expect(runs.owners()).toEqual(['capped', 'free', 'free', 'free']);
    await configure(app, 'capped', {});
    await runs.replaceOldest(LANE);
    expect(runs.owners()).toEqual(Array(LANE).fill('capped'));
  });

  test('still admits runs when a weight is next to nothing', async () => {
    const runs = heldRuns(app);
    await delegate(await newTenant(app, 'tiny', { weight: 1e-320, maxConcurrent: 2 }), runs.tasks('tiny', 2));
    await delegate(await newTenant(app, 'beside', { maxConcurrent: 1 }), runs.tasks('beside', 1));
    await runs.fills(3);
    expect(runs.owners()).toEqual(['beside', 'tiny', 'tiny']);
  });
});

describe('a channel', () => {
  test('whose receiver hangs takes only its own share of the posts, and loses none', async () => {
    await delegate(app, Array(70).fill('A task'), { name: 'stuck', route: { channel: 'hanging' } });
    await until('every post to be due', async () => {
      return (await app.sql('SELECT 1 FROM items WHERE post_at IS NOT NULL')).length === 70;
    });
    await delegate(app, ['A task'], { name: 'well', route: { channel: 'healthy' } });
    await sinks.healthy.receives(1);
    expect(await sinks.hanging.receives(32)).toHaveLength(32);
    hanging.open();
    expect(new Set((await sinks.hanging.receives(70)).map(({ id }) => id)).size).toBe(70);
  });

  test('whose receiver is down is only probed, and gets everything when it is back', async () => {
    const undelivered = async (key: string): Promise<Json[]> =>
      (await app.get(`/v1/sessions/${key}/announcements`)).announcements.filter(
        (a: Json) => a.delivery !== 'delivered',
      );
    const first = await delegate(app, Array(10).fill('A task'), { name: 'first', route: { channel: 'down' } });
    await until('ten failures', async () => (await undelivered(first)).filter((a) => a.attempts > 0).length === 10);
    const later = await delegate(app, Array(20).fill('A task'), { name: 'later', route: { channel: 'down' } });
    await app.inbox(later, 20);
    await sinks.down.receives(sinks.down.received.length + 2);
    expect((await undelivered(later)).filter(({ attempts }) => attempts === 0).length).toBeGreaterThan(0);
    isDown = false;
    for (const key of [first, later]) await until('every post', async () => (await undelivered(key)).length === 0);
  });
});
