import { describe, expect, it } from 'vitest';
import { rerun } from '../src/spawning/rerun.js';
import { delegate } from '../src/batches/delegate.js';
import { spawn } from '../src/spawning/spawn.js';
import { PRICED, UNPRICED } from './support/settings.js';
import { batch, FACTS, given, givenHosted, order, ROOT } from './support/world.js';

const overBudget = { status: 'interrupted', exitReason: 'budget' };

describe('budgets', () => {
  it('ends a run before the model call that it cannot afford', () => {
    const child = given()
      .start({ budget: { tokens: 150 } })
      .call('read')
      .finishTool()
      .call('read', 'half way');
    expect(child.run.status).toBe('running');
    expect(child.finishTool().run.outcome).toMatchObject({ ...overBudget, partialResult: 'half way' });
  });

  it('covers descendants, and leaves siblings alone', () => {
    const world = given();
    const boss = world.start({ budget: { costUsd: 0.2 } });
    const child = world.start({}, boss.sessionKey);
    boss.yield();
    expect(child.call('read').finishTool().run.outcome).toMatchObject(overBudget);
    expect(world.claim(boss).run).toMatchObject({
      outcome: overBudget,
      usage: { costUsd: 0.12 },
      treeUsage: { costUsd: 0.24 },
    });
    expect(world.start().say('done').run.status).toBe('completed');
  });

  it('counts runs at every depth, ended ones too', () => {
    const world = given({}, { budget: { runs: 3 } });
    world.start({}, world.spawn().sessionKey).say('done');
    expect(world.refusal((d) => delegate(d, ROOT, batch(2), FACTS))).toMatch(/^budget_exceeded: budget.runs/);
    expect(world.start().say('done').run.status).toBe('completed');
  });

  it("does not let a spawn raise the operator's budget", () => {
    const world = given({ budget: { tokens: 500, runs: 2 } });
    expect(world.spawn({ budget: { tokens: 900, runs: 1 } }).spec.budget).toEqual({ tokens: 500, runs: 1 });
  });

  it('still covers descendants that go on after its run has ended', () => {
    const world = given();
    const boss = world.start({ budget: { tokens: 250 } });
    const child = world.start({}, boss.sessionKey).say('done');
    boss.fail();
    const again = world.claim(world.send('more', child.sessionKey)).call('read').finishTool().call('read').finishTool();
    expect(again.run.outcome).toMatchObject(overBudget);
    expect(world.refusal((d) => rerun(d, { runId: child.id, atSeq: child.run.seq }))).toMatch(/^budget_exceeded/);
  });

  it('refuses a budget that could not be counted', () => {
    const world = given({}, { budget: { costUsd: 1 } });
    for (const changes of [{ model: 'unpriced' }, { runtime: 'acp', agentId: 'codex' } as const]) {
      expect(world.refusal((d) => spawn(d, ROOT, order(changes), FACTS))).toMatch(/^budget_unenforceable/);
    }
    expect(() => givenHosted({}, { model: 'unpriced', budget: { costUsd: 1 } })).toThrow(/needs prices/);
  });

  it('drops fallbacks without prices, from children and top-level turns alike', () => {
    const world = givenHosted({ agents: { main: { model: [PRICED, UNPRICED] } } }, { budget: { costUsd: 1 } });
    for (const run of [world.spawn(), world.send('hello')])
      expect(run.spec.runtime).toMatchObject({ models: [PRICED] });
  });

  it('tells a person why the top-level session cannot answer, and does not start again by itself', () => {
    const world = givenHosted({}, { budget: { tokens: 100 } });
    world.claim(world.send('hello')).say('hi');
    world.claim(world.send('again'));
    expect(world.replies().at(-1)?.text).toContain('budget.tokens');
    expect(world.turn).toBeNull();
  });
});
