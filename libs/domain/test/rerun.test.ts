import { describe, expect, it } from 'vitest';
import { rerun } from '../src/spawning/rerun.js';
import { UNPRICED } from './support/settings.js';
import { given, ROOT } from './support/world.js';

const TASK = '[Subagent Task]\ncount the files';

function givenEndedRun() {
  const world = given();
  const source = world.start().call('read', 'looking').finishTool('a b c');
  const midway = world.tree.seq;
  source.say('three');
  return { world, source, from: { runId: source.id, atSeq: midway } };
}

describe('running again from an event', () => {
  it('starts a sibling from the transcript as it stood, with a new message and model', () => {
    const { world, source, from } = givenEndedRun();
    const again = world
      .claim(world.when((d) => rerun(d, { ...from, message: 'skip b', model: 'unpriced' })))
      .say('two');
    expect(world.texts(again.sessionKey)).toEqual([TASK, 'looking', 'a b c', 'skip b', 'two']);
    expect(again.run.spec).toMatchObject({ requesterKey: ROOT, runtime: { models: [UNPRICED] } });
    expect(world.texts(source.sessionKey).at(-1)).toBe('three');
    expect(world.announcements()).toHaveLength(2);
  });

  it('gives the task exactly once, however early it starts', () => {
    const { world, source, from } = givenEndedRun();
    const second = world.when((d) => rerun(d, from));
    for (const { id, seq } of [source.run, second]) {
      const { sessionKey } = world.claim(world.when((d) => rerun(d, { ...from, runId: id, atSeq: seq })));
      expect(world.texts(sessionKey).filter((text) => text === TASK)).toHaveLength(1);
    }
  });

  it.each([
    [{ atSeq: 1 }, 'invalid_request'],
    [{ atSeq: 1000 }, 'invalid_request'],
    [{ model: 'nope' }, 'unknown_model'],
  ])('refuses %o', (changes, code) => {
    const { world, from } = givenEndedRun();
    expect(world.refusal((d) => rerun(d, { ...from, ...changes }))).toContain(`${code}:`);
  });

  it('refuses while an admin has paused spawning', () => {
    const { world, from } = givenEndedRun();
    world.spawningPaused = true;
    expect(world.refusal((d) => rerun(d, from))).toMatch(/^spawning_paused/);
  });
});
