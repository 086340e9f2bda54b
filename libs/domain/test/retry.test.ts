import { describe, expect, it } from 'vitest';
import { steerRun, stopRuns } from '../src/runs/control.js';
import { topmostRunsBelow } from '../src/runs/topmostRunsBelow.js';
import { retryBatch, retryRun } from '../src/spawning/retry.js';
import { Decision } from '../src/tree/decision.js';
import { UNPRICED } from './support/settings.js';
import { given, givenHosted, ROOT, type World } from './support/world.js';

const retry = (world: World, id: string, changes = {}) => world.when((d) => retryRun(d, id, { ...changes }));

describe('retrying a run', () => {
  it('goes on from its transcript, on another model if asked', () => {
    const world = given();
    const source = world.start().call('exec', 'deploying').startTool().finishTool('deployed').fail();
    const again = world.claim(retry(world, source.id, { model: 'unpriced' }));
    expect(again.directive.do).toBe('call-model');
    expect(world.texts(again.sessionKey)).toEqual([
      '[Subagent Task]\ncount the files',
      'deploying',
      'deployed',
      expect.stringContaining('the provider said 400'),
    ]);
    expect(again.run.spec).toMatchObject({ retryOf: source.id, runtime: { models: [UNPRICED] } });
    expect(source.run.retriedBy).toBe(again.id);
  });

  it('does not run a call that was cut short, and passes on the steers that were missed', () => {
    const world = given();
    const source = world.start().call('exec').startTool();
    world.when((d) => steerRun(d, source.id, 'do not publish'));
    world.when((d) => stopRuns(d, [source.id], true));
    const again = world.claim(retry(world, source.id));
    expect(again.run.calls).toEqual([]);
    expect(world.texts(again.sessionKey).slice(-2).join()).toMatch(/may have had its effect.*do not publish/s);
  });

  it('gives the task to a run that never had it', () => {
    const world = given();
    const { id } = world.spawn({ context: 'in /src' });
    world.when((d) => stopRuns(d, [id], true));
    expect(world.texts(world.claim(retry(world, id)).sessionKey)).toEqual([
      '[Subagent Task]\ncount the files\n\nContext:\nin /src',
    ]);
  });

  it('works in the worktree that the run left', () => {
    const world = given({ worktreeIsolation: true });
    const source = world.start().openWorktree().fail().closeWorktree();
    expect(retry(world, source.id).spec).toMatchObject({ cwd: '/repo/w', wantsWorktree: false });
  });

  it.each<[string, (world: World) => string]>([
    ['has not ended', (world) => world.start().id],
    ['completed', (world) => world.start().say('three').id],
    ['has retried it already', (world) => retry(world, world.start().fail().id).spec.retryOf!],
    ['has gone on', (world) => world.send('and now?', world.start().fail().sessionKey).previousRunId!],
    ['top-level turn', (world) => world.claim(world.send('hello')).fail().id],
  ])('is refused, saying "%s"', (cause, setUp) => {
    const world = givenHosted();
    const id = setUp(world);
    expect(world.refusal((d) => retryRun(d, id, {}))).toMatch(new RegExp(`^not_retryable: .*${cause}`));
  });

  it('waits for older pods to go, which would not know that it was retried', () => {
    const world = given();
    const { id } = world.start().fail();
    world.writableRevision = 1;
    expect(world.refusal((d) => retryRun(d, id, {}))).toContain('upgrade_in_progress');
  });
});

describe('retrying a batch', () => {
  it('takes the latest attempt at each failed task, and keeps its place', () => {
    const world = given({}, { fanOut: { concurrency: 4 } });
    const [done, flaky, stopped, broken] = world.delegate(4).map((run) => world.claim(run));
    done!.say('ok');
    flaky!.fail();
    world.when((d) => stopRuns(d, [stopped!.id], true));
    broken!.fail();
    const retryFailed = (d: Decision) => retryBatch(d, done!.run.spec.delegationId!, {});

    const second = world.when(retryFailed).runs;
    expect(second.map(({ spec }) => spec.taskIndex)).toEqual([1, 3]);
    expect(world.refusal(retryFailed)).toContain('not_retryable');
    world.claim(second[0]!).say('ok');
    world.claim(second[1]!).fail();
    expect(world.announcements(ROOT).map(({ spec }) => spec.runIds.length)).toEqual([4, 2]);

    expect(world.when(retryFailed).runs).toMatchObject([{ spec: { taskIndex: 3, retryOf: second[1]!.id } }]);
  });
});

it('a stop of all children reaches a retry below an orchestrator that has ended', () => {
  const world = given();
  const [ended, active] = [world.start(), world.start()];
  const leaf = world.start({}, ended.sessionKey).fail();
  world.start({}, active.sessionKey);
  ended.fail();
  const retry = world.when((d) => retryRun(d, leaf.id, {}));
  expect(world.when((d) => topmostRunsBelow(d, ROOT)).map(({ id }) => id)).toEqual([active.id, retry.id]);
});

it('a stop of a run reaches a retry below its ended child', () => {
  const world = given({ maxSpawnDepth: 3 });
  const top = world.start();
  const middle = world.start({}, top.sessionKey);
  const leaf = world.start({}, middle.sessionKey).fail();
  middle.fail();
  const again = retry(world, leaf.id);
  world.when((d) => stopRuns(d, [top.id], true));
  expect(world.run(again).status).toBe('interrupted');
});
