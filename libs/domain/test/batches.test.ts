import { describe, expect, it } from 'vitest';
import { delegate } from '../src/batches/delegate.js';
import { delegating } from './support/worker.js';
import { batch, FACTS, given, order, ROOT } from './support/world.js';

describe('batches', () => {
  it('refuses a batch whole', () => {
    const world = given({ maxChildrenPerAgent: 3 });
    const tasks = [order(), order({ tools: ['teleport'] })];
    expect(world.refusal((d) => delegate(d, ROOT, batch(4), FACTS))).toMatch(
      /^batch_too_large.*maxBatchSize.*max_concurrent_children, is 3/,
    );
    expect(world.refusal((d) => delegate(d, ROOT, batch(0), FACTS))).toMatch(/^invalid_request/);
    expect(world.refusal((d) => delegate(d, ROOT, batch(2, { tasks }), FACTS))).toMatch(/^unknown_tool/);
    world.spawn();
    expect(world.refusal((d) => delegate(d, ROOT, batch(3), FACTS))).toMatch(/^child_limit/);
    expect(world.session().children).toBe(1);
  });

  it('stores each result as it lands and announces all at once, in task order', () => {
    const world = given();
    const runs = world.delegate(3);
    expect(world.claim(runs[2]!).say('third').run.outcome?.result).toBe('third');
    expect(world.claim(runs[1]!).say('ANNOUNCE_SKIP').run.outcome?.result).toBeNull();
    expect(world.announcements()).toEqual([]);
    world.claim(runs[0]!).say('first');
    expect(world.announcements()).toMatchObject([{ spec: { runIds: runs.map(({ id }) => id) } }]);
    expect(world.announcements()[0]!.spec.text).toMatch(/Task 1 of 3[^]*first[^]*Task 2 of 3[^]*Result: none[^]*third/);
  });

  it.each([
    ['each', 2],
    ['none', 0],
  ] as const)('with announce "%s" makes %i announcements', (announce, count) => {
    const world = given();
    for (const run of world.delegate(2, { announce })) world.claim(run).say('done');
    expect(world.announcements()).toHaveLength(count);
  });

  it.each(['batch', 'each', 'none'] as const)(
    "answers an orchestrator's call with the results (announce %s)",
    (announce) => {
      const world = given();
      const boss = world
        .start()
        .call('delegate_task')
        .apply(delegating(batch(2, { announce }), FACTS));
      expect(boss.run).toMatchObject({ status: 'waiting', workerId: null });
      const [first, second] = world.tree.unfinishedRuns(boss.sessionKey);
      world.claim(second!).fail();
      expect(boss.run.status).toBe('waiting');
      world.claim(first!).say('one');
      expect(world.claim(boss).step.inputs).toEqual([]);
      expect(JSON.parse(world.texts(boss.sessionKey).at(-1)!).results).toMatchObject([
        { task_index: 0, status: 'completed', summary: 'one' },
        { task_index: 1, status: 'failed', summary: null },
      ]);
      expect(world.announcements(boss.sessionKey)).toMatchObject([{ delivery: 'delivered' }]);
    },
  );
});
