import { describe, expect, it } from 'vitest';
import { receiveMessage } from '../src/sessions/messages.js';
import type { SessionChanges } from '../src/sessions/sessionEvents.js';
import { updateSession } from '../src/sessions/updateSession.js';
import { given, givenHosted, ROOT, type World } from './support/world.js';

const update = (world: World, changes: SessionChanges) => world.when((d) => updateSession(d, ROOT, changes));

describe('changing a session', () => {
  it('records only what differs, with what it replaced', () => {
    const world = givenHosted({}, { instructions: 'Be brief.', metadata: { team: 'a' } });
    update(world, { instructions: null, metadata: { team: 'a' } });
    expect(world.events('session.updated').map(({ data }) => data)).toEqual([
      { changes: { instructions: null }, previous: { instructions: 'Be brief.' } },
    ]);
    update(world, { instructions: null });
    expect(world.emitted).toEqual([]);
  });

  it('admits held runs when the fan-out widens', () => {
    const world = given({}, { fanOut: { concurrency: 1 } });
    world.delegate(4);
    update(world, { fanOut: { concurrency: 3 } });
    expect(world.emitted).toEqual(['session.updated', 'run.admitted', 'run.admitted']);
  });

  it('lets a run that has begun keep the budget that it began with, and no other run', () => {
    const world = given({}, { budget: { tokens: 250 } });
    const [begun, queued] = [world.start().call('read'), world.spawn()];
    update(world, { budget: { tokens: 50 } });
    expect(world.claim(queued).run.outcome?.exitReason).toBe('budget');
    expect(begun.finishTool().call('read').finishTool().run.status).toBe('running');
    expect(begun.call('read').finishTool().run.outcome?.exitReason).toBe('budget');
  });

  it('gives a raised budget to the runs under way', () => {
    const world = given({}, { budget: { tokens: 50 } });
    const run = world.start().call('read');
    update(world, { budget: { tokens: 500 } });
    expect(run.finishTool().run.status).toBe('running');
  });

  it.each([
    [{ model: 'nope' }, 'unknown_model'],
    [{ route: { channel: 'nope' } }, 'unknown_channel'],
    [{ fanOut: { concurrency: 2 } }, 'invalid_request'],
    [{ model: 'unpriced', budget: { costUsd: 1 } }, 'budget_unenforceable'],
  ])('refuses %j', (changes, code) => {
    expect(givenHosted().refusal((d) => updateSession(d, ROOT, changes))).toContain(`${code}:`);
  });

  it("refuses a child's session", () => {
    const world = given();
    const { sessionKey } = world.spawn();
    expect(world.refusal((d) => updateSession(d, sessionKey, { model: null }))).toContain('top-level');
  });
});

it('a budget that is raised and then lowered does not stop a run that has begun', () => {
  const world = given({}, { budget: { tokens: 150 } });
  const child = world.start();
  world.when((d) => updateSession(d, ROOT, { budget: { tokens: 10_000 } }));
  child.call('read').finishTool().call('read').finishTool();
  world.when((d) => updateSession(d, ROOT, { budget: { tokens: 200 } }));
  child.call('read').finishTool();
  expect(child.run.outcome).toBeNull();
});

it.each([
  ['an unpriced model', { model: 'unpriced' }, { costUsd: 0.01 }],
  ['an ACP harness', { runtime: 'acp', agentId: 'codex' }, { tokens: 1000 }],
] as const)('a new budget that cannot count %s refuses a follow-up on it', (_, how, budget) => {
  const world = given();
  const child = world.start(how).say('done');
  world.when((d) => updateSession(d, ROOT, { budget }));
  expect(world.refusal((d) => receiveMessage(d, child.sessionKey, 'more', null))).toContain('budget_unenforceable');
});

it('a message in a thread that a new budget leaves unanswered gets the reason', () => {
  const world = given();
  const route = { channel: 'hook', to: 'room', threadId: 't' };
  const child = world.start({ model: 'unpriced', thread: { route, mode: 'session' } });
  world.send('And this?', ROOT, route);
  update(world, { budget: { costUsd: 5 } });
  child.fail();
  expect(world.events('reply.recorded').at(-1)?.data).toMatchObject({
    route,
    text: expect.stringContaining('needs prices'),
  });
});
