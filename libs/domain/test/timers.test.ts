import { describe, expect, it } from 'vitest';
import { claimRun, markStalling } from '../src/runs/claim.js';
import { pauseRun, resumeRun } from '../src/runs/control.js';
import { checkRunDeadlines } from '../src/runs/deadlines.js';
import { archiveIfDue } from '../src/sessions/archive.js';
import { note } from '../src/steps/steps.js';
import { unbindSession } from '../src/threads/threads.js';
import { STALL } from './support/worker.js';
import { given, type World } from './support/world.js';

function statusAfter(world: World, seconds: number, run: { id: string }) {
  world.pass(seconds);
  world.when((d) => checkRunDeadlines(d, run.id, 'profile work'));
  return world.run(run).status;
}

function isArchivedAfter(world: World, seconds: number, { sessionKey }: { sessionKey: string }) {
  world.pass(seconds);
  world.when((d) => archiveIfDue(d, sessionKey));
  return world.session(sessionKey).archivedAt !== null;
}

describe('run timeout', () => {
  it('counts from the first start and leaves out pauses', () => {
    const world = given({ runTimeoutSeconds: 10 });
    const run = world.spawn();
    expect(statusAfter(world, 100, run)).toBe('queued');
    const child = world.claim(run);
    world.pass(4);
    world.when((d) => pauseRun(d, run.id));
    child.call('read', 'so far');
    expect(statusAfter(world, 100, run)).toBe('paused');
    world.when((d) => resumeRun(d, run.id));
    expect(statusAfter(world, 5.5, run)).toBe('queued');
    expect(statusAfter(world, 0.5, run)).toBe('timed_out');
    expect(child.run.outcome).toMatchObject({
      partialResult: 'so far',
      timeout: { seconds: 10, afterSeconds: 10, phase: 'after_llm_calls', diagnosis: null },
    });
    expect(world.announcements()[0]!.spec.text).toContain('Status: timed out');
    expect(child.run.archivedAt).toBeNull();
  });

  it('ends a run that is woken after its deadline, before any sweep has', () => {
    const world = given({ runTimeoutSeconds: 10, maxSpawnDepth: 2 });
    const parent = world.start();
    const child = world.start({}, parent.run.sessionKey);
    parent.yield();
    expect(statusAfter(world, 10, child)).toBe('timed_out');
    const { prompt } = parent.claim;
    expect(
      world.when((d) =>
        claimRun(d, { runId: parent.id, wake: d.run(parent.id).wake, workerId: 'next', prompt, obstacle: null }),
      ),
    ).toBeNull();
    expect(parent.run.status).toBe('timed_out');
  });

  it('diagnoses a run that got no reply', () => {
    const world = given({ runTimeoutSeconds: 0.5 });
    const child = world.start();
    world.when((d) =>
      note(d, child.claim, 'step.retried', { model: 'acme/priced', credential: null, message: 'HTTP 503' }),
    );
    statusAfter(world, 1, child);
    expect(child.run.outcome?.timeout).toMatchObject({
      phase: 'before_first_llm_call',
      diagnosis: expect.stringMatching(/acme\/priced.*profile work.*HTTP 503/),
    });
  });

  it("says that the key is unknown when the run's worker does not end it", () => {
    const world = given({ runTimeoutSeconds: 0.5 });
    const child = world.start();
    world.pass(1);
    world.when((d) => checkRunDeadlines(d, child.run.id));
    expect(child.run.outcome?.timeout?.diagnosis).toContain('credential unknown');
  });
});

describe('stalls', () => {
  it('ends a run that winds up within the grace as interrupted', () => {
    const world = given();
    const child = world.start();
    world.when((d) => markStalling(d, child.claim, STALL));
    expect(child.fail().run).toMatchObject({ status: 'interrupted', stop: { stall: STALL } });
  });

  it('forces one that does not', () => {
    const world = given();
    const child = world.start().call('exec').startTool();
    world.when((d) => markStalling(d, child.claim, STALL));
    expect(statusAfter(world, 119, child)).toBe('running');
    world.when((d) => markStalling(d, child.claim, STALL));
    expect(statusAfter(world, 1, child)).toBe('stalled');
    expect(child.run.stop?.stall).toEqual(STALL);
  });
});

describe('archiving', () => {
  it('comes archiveAfterMinutes after the last run of the session, and covers all of them', () => {
    const world = given({ archiveAfterMinutes: 0.5 });
    const child = world.start().say('done');
    expect(isArchivedAfter(world, 29, child)).toBe(false);
    const followUp = world.claim(world.send('more', child.sessionKey));
    expect(isArchivedAfter(world, 100, child)).toBe(false);
    followUp.say('done');
    expect(isArchivedAfter(world, 30, child)).toBe(true);
    expect([child.run.archivedAt, followUp.run.archivedAt]).toEqual([world.now, world.now]);
  });

  it.each([1e10, 1e15])('is never due with archiveAfterMinutes %d', (archiveAfterMinutes) => {
    const world = given({ archiveAfterMinutes });
    expect(isArchivedAfter(world, 3600, world.start().say('done'))).toBe(false);
  });

  it('follows the announcement with cleanup "delete"', () => {
    const world = given();
    world.start({ cleanup: 'delete' }).say('done');
    expect(world.emitted.slice(-2)).toEqual(['announce.recorded', 'session.archived']);
  });

  it('is held off by a live binding', () => {
    const world = given();
    const child = world
      .start({ cleanup: 'delete', thread: { route: { channel: 'hook', threadId: 't' }, mode: 'session' } })
      .say('done');
    expect(isArchivedAfter(world, 7200, child)).toBe(false);
    world.when((d) => unbindSession(d, child.sessionKey, 'unfocused'));
    expect(isArchivedAfter(world, 0, child)).toBe(true);
  });
});
