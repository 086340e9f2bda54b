import { describe, expect, it } from 'vitest';
import { claimRun } from '../src/runs/claim.js';
import { failure } from '../src/steps/nextMove.js';
import { endSession } from '../src/sessions/sessions.js';
import { spawn } from '../src/spawning/spawn.js';
import { adjustBinding, bindThread, liveBinding, expireBindingIfDue } from '../src/threads/threads.js';
import { bindingIdOf } from '../src/threads/binding.js';
import { PROMPT } from './support/worker.js';
import { FACTS, given, givenHosted, order, ROOT } from './support/world.js';

const HOUR = 3600;
const route = { channel: 'hook', to: 'ops', threadId: 't1' };
const inThread = { channel: 'hook', threadId: 't1' };
const session = { thread: { route, mode: 'session' } } as const;

describe('threads', () => {
  it('forks by default, and reports to the bound thread', () => {
    const world = givenHosted();
    const child = world.start(session).say('ready');
    expect(world.session(child.sessionKey).spec.fork).toMatchObject({ sessionKey: ROOT });
    expect(world.announcements()).toMatchObject([{ route }]);
  });

  it('sends a message in the thread to the child, and its answer back as it is', () => {
    const world = given();
    const child = world.start(session).say('ready');
    const next = world.claim(world.send('and now?', ROOT, inThread)).say('this');
    expect(next.sessionKey).toBe(child.sessionKey);
    expect(world.replies()).toEqual([{ text: 'this', route }]);
    expect(world.announcements()).toHaveLength(1);
  });

  it('answers a message that a failing run never read', () => {
    const world = given();
    const child = world.start(session);
    world.send('hello?', ROOT, inThread);
    child.fail();
    world.claim(world.tree.unfinishedRuns(ROOT)[0]!).say('here');
    expect(world.replies().at(-1)).toEqual({ text: 'here', route });
  });

  it('starts no run for such a message past the budget', () => {
    const world = given({}, { budget: { runs: 1 } });
    const child = world.start(session);
    world.send('hello?', ROOT, inThread);
    child.fail();
    expect(world.session().runsBelow).toBe(1);
  });

  it('starts no run for such a message when it is stopped as it finishes', () => {
    const world = given({ worktreeIsolation: true });
    const child = world.start(session).openWorktree().say('done');
    world.send('hello?', ROOT, inThread);
    world.when((d) => endSession(d, child.sessionKey, 'closed'));
    expect(world.tree.unfinishedRuns(ROOT)).toEqual([]);
  });

  it('says in the thread why a run could not even start', () => {
    const world = given();
    world.start(session).say('ready');
    const runId = world.send('and now?', ROOT, inThread).id;
    const obstacle = failure('workspace_lost', 'its folder is gone');
    world.when((d) => claimRun(d, { runId, wake: d.run(runId).wake, workerId: 'worker', prompt: PROMPT, obstacle }));
    expect(world.replies()).toEqual([{ text: expect.stringContaining('its folder is gone'), route }]);
  });

  it('ends a binding of mode "run" with the run, so that cleanup can follow', () => {
    const world = given();
    world.start({ thread: { route, mode: 'run' }, cleanup: 'delete' }).say('done');
    expect(world.emitted.slice(-3)).toEqual(['announce.recorded', 'thread.unbound', 'session.archived']);
  });

  it('ends a binding of mode "run" even if a last message is still to be answered', () => {
    const world = given();
    const child = world.start({ thread: { route, mode: 'run' }, cleanup: 'delete' });
    world.send('hello?', ROOT, inThread);
    child.fail();
    world.claim(world.tree.unfinishedRuns(ROOT)[0]!).say('here');
    expect(world.replies().at(-1)).toEqual({ text: 'here', route });
    expect(world.session(child.sessionKey)).toMatchObject({ bindingId: null, archivedAt: world.now });
  });

  it.each([
    ['idle', 0, 24],
    ['max_age', 30, 7],
  ])('gives the thread back to the main session at its %s limit', (reason, maxAgeHours, hoursLeft) => {
    const world = givenHosted({ maxAgeHours });
    const child = world.start(session);
    world.pass(23 * HOUR);
    world.send('still there?', ROOT, inThread);
    world.pass(hoursLeft * HOUR - 1);
    expect(world.when((d) => liveBinding(d, route))?.sessionKey).toBe(child.sessionKey);
    world.pass(1);
    expect(world.send('anyone?', ROOT, inThread).sessionKey).toBe(ROOT);
    world.when((d) => expireBindingIfDue(d, bindingIdOf(route)));
    expect(world.events('thread.unbound')).toMatchObject([{ data: { reason } }]);
  });

  it('can have its idle limit turned off', () => {
    const world = given();
    world.spawn(session);
    world.when((d) => adjustBinding(d, liveBinding(d, route)!, { idleHours: 0 }));
    world.pass(1000 * HOUR);
    expect(world.when((d) => liveBinding(d, route))).not.toBeNull();
  });

  it('moves to the child that is focused', () => {
    const world = given();
    const [first, second] = [world.spawn(session), world.spawn()];
    world.when((d) => bindThread(d, second.sessionKey, route));
    expect(world.session(first.sessionKey).bindingId).toBeNull();
    expect(world.send('you', ROOT, inThread).id).toBe(second.id);
  });

  it('is refused on a channel without threads', () => {
    const thread = { route: { ...route, channel: 'plain' }, mode: 'session' } as const;
    expect(given().refusal((d) => spawn(d, ROOT, order({ thread }), FACTS))).toMatch(
      /^threads_unavailable.*mode: "run"/,
    );
  });
});
