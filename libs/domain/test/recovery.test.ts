import { describe, expect, it } from 'vitest';
import { claimRun } from '../src/runs/claim.js';
import { stopRuns } from '../src/runs/control.js';
import { handOver, setRunAside } from '../src/runs/recovery.js';
import { Fenced } from '../src/refusal.js';
import { PROMPT } from './support/worker.js';
import { given } from './support/world.js';

const recovery = { mode: 'resume', maxAttempts: 2, staleAfterMinutes: 120 } as const;
const workerLost = { status: 'unknown', exitReason: 'worker_lost' };

describe('recovery', () => {
  it('goes on in a new epoch, tells the child, and fences the old worker', () => {
    const world = given();
    const old = world.start();
    expect(old.crash()).toBe(true);
    const next = world.claim(old);
    expect(next.claim.epoch).toBe(2);
    expect(next.step.inputs).toEqual([{ kind: 'notice', text: expect.stringContaining('interrupted') }]);
    expect(() => old.say('late')).toThrow(Fenced);
    expect(old.crash()).toBe(false);
  });

  it('ignores a worker that prepared for an earlier wake-up', () => {
    const world = given();
    const old = world.start();
    const { wake } = world.when((d) => d.run(old.id));
    old.crash();
    const request = { runId: old.id, wake, workerId: 'late', prompt: PROMPT, obstacle: null };
    expect(world.when((d) => claimRun(d, request))).toBeNull();
    expect(world.claim(old).claim.epoch).toBe(2);
  });

  it('ignores a job for a run that is not due', () => {
    const world = given();
    const runId = world.start().id;
    expect(
      world.when((d) =>
        claimRun(d, { runId, wake: d.run(runId).wake, workerId: 'other', prompt: PROMPT, obstacle: null }),
      ),
    ).toBeNull();
  });

  it('never runs a started tool again, and runs one that had not started', () => {
    const world = given();
    const old = world.start().call(['exec', 'read']).startTool();
    old.crash();
    expect(world.claim(old).openCall.name).toBe('read');
    expect(world.events('tool.finished')).toMatchObject([{ data: { name: 'exec', status: 'unknown' } }]);
  });

  it('resumes a run however many workers it loses, until it is set aside, and then tells its requester', () => {
    const world = given();
    const run = world.spawn();
    for (let lost = 0; lost < 5; lost++) world.claim(run).crash();
    expect(world.run(run).status).toBe('queued');
    world.when((d) => setRunAside(d, world.run(run).id));
    expect(world.run(run).outcome).toMatchObject(workerLost);
    expect(world.announcements()[0]!.spec.text).toContain('Status: unknown');
  });

  it('does not set aside a run that another worker has claimed meanwhile', () => {
    const world = given();
    const child = world.start();
    world.when((d) => setRunAside(d, child.id));
    expect(child.run.status).toBe('running');
  });

  it.each([
    ['recovery.mode', { mode: 'unknown' }, {}, 0],
    ['maxAttempts', { maxAttempts: 0 }, {}, 0],
    ['staleAfterMinutes', {}, {}, 121 * 60_000],
    ['ACP', {}, { runtime: 'acp', agentId: 'codex' }, 0],
  ] as const)('does not resume because of %s', (cause, settings, changes, orphanedMs) => {
    const child = given({ recovery: { ...recovery, ...settings } }).start(changes);
    child.crash(orphanedMs);
    expect(child.run.outcome).toMatchObject({ ...workerLost, error: { message: expect.stringContaining(cause) } });
  });

  it('does not count a hand-over', () => {
    const world = given({ recovery: { ...recovery, mode: 'unknown' } });
    const old = world.start();
    world.when((d) => handOver(d, old.claim));
    expect(old.run).toMatchObject({ status: 'queued', recoveries: 0 });
    expect(world.claim(old).step.inputs).toEqual([]);
  });

  it('carries out a stop that was waiting for the lost tool', () => {
    const world = given();
    const child = world.start().call('exec').startTool();
    world.when((d) => stopRuns(d, [child.id], false));
    child.crash();
    expect(child.run.outcome?.exitReason).toBe('stopped');
  });
});
