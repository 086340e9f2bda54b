import { describe, expect, it } from 'vitest';
import { revisionOf } from '../src/events/event.js';
import { modelName } from '../src/model.js';
import { answeringModel } from '../src/runs/run.js';
import { ANSWER_WAS_CUT, CALL_WAS_CUT, MAX_CONTINUATIONS } from '../src/steps/outputLimit.js';
import { recordFailedAttempt } from '../src/steps/recordReply.js';
import { fromStoredState, toStoredState } from '../src/tree/storedState.js';
import { PRICED, UNPRICED } from './support/settings.js';
import type { Worker } from './support/worker.js';
import { given, givenHosted, type World } from './support/world.js';

const CUT = { finish: 'length' } as const;
const TOKENS = { input: 80, output: 20, cacheRead: 0, cacheWrite: 0 };
const revisionOfLog = (world: World) => Math.max(...world.log.map(revisionOf));
const announced = (world: World) => world.announcements()[0]?.spec.text;

function cutEveryTime(worker: Worker, changes = {}): Worker {
  for (let part = 0; part <= MAX_CONTINUATIONS; part++) worker.say(`${part} `, { ...CUT, ...changes });
  return worker;
}

describe('an answer that the output limit cut', () => {
  it('is continued, and its parts are joined exactly', () => {
    const child = given().start().say('<think>hm</think>It is safe ', CUT);
    expect(child.step.inputs).toEqual([
      { kind: 'notice', text: expect.stringContaining('cut off by the output limit') },
    ]);
    child.say('to dr', CUT).say('<think>cut while thinking', CUT).say('op it.\n');
    expect(child.run.outcome).toMatchObject({ exitReason: 'completed', result: 'It is safe to drop it.' });
  });

  it('ends as output_limit after the last continuation, with its text, and the announcement says so', () => {
    const world = given();
    const { outcome } = cutEveryTime(world.start()).run;
    expect(outcome).toMatchObject({ status: 'completed', exitReason: 'output_limit', result: '0 1 2 3' });
    expect(announced(world)).toContain('output limit cut the answer off');
    expect(world.events('run.completed')).toMatchObject([{ version: 2 }]);
  });

  it('keeps its text when it therefore misses the schema, or the continuation fails', () => {
    const invalid = cutEveryTime(given().start({ outputSchema: {} }), { outputCheck: { problem: 'not JSON' } });
    expect(invalid.run.outcome).toMatchObject({
      status: 'failed',
      exitReason: 'output_limit',
      partialResult: '0 1 2 3',
    });
    const failed = given().start().say('half', CUT).fail();
    expect(failed.run.outcome).toMatchObject({ status: 'failed', partialResult: 'half' });
  });

  it('is asked for once, although the worker is lost in between', () => {
    const world = given();
    const child = world.start().say('one ', CUT);
    child.crash();
    expect(world.claim(child).say('two').run.outcome?.result).toBe('one two');
    expect(world.texts(child.sessionKey).filter((text) => text.includes('output limit'))).toHaveLength(1);
  });

  it('is continued without tools when it sums up', () => {
    const child = given().start({ maxIterations: 1 }).call('read').finishTool().say('so ', CUT);
    expect(child.step.toolChoice).toBe('none');
    expect(child.say('far').run.outcome).toMatchObject({ exitReason: 'max_iterations', result: 'so far' });
  });

  it('reaches a person as one reply, marked if it stays cut', () => {
    const world = givenHosted();
    world.claim(world.send('hello')).say('one ', CUT).say('two');
    cutEveryTime(world.claim(world.send('again')));
    expect(world.replies().map(({ text }) => text)).toEqual(['one two', `0 1 2 3\n\n${ANSWER_WAS_CUT}`]);
  });
});

it('runs the calls before a cut one, and tells the model why that did not run, in the oldest format', () => {
  const world = given();
  const calls = ['read', 'exec'].map((name) => ({ id: name, name, arguments: '{}' }));
  const child = world.start().say('', { ...CUT, calls });
  expect(child.openCall.name).toBe('read');
  expect(child.finishTool('rows').directive.do).toBe('call-model');
  expect(world.texts(child.sessionKey).slice(-2)).toEqual(['rows', CALL_WAS_CUT]);
  expect(revisionOfLog(world)).toBe(1);
});

describe('usage', () => {
  it.each([
    ['estimated', { ...TOKENS, estimated: true }],
    ['zero', { ...TOKENS, input: 0, output: 0 }],
  ])('that is %s is marked in every total that includes it', (_, tokens) => {
    const world = given();
    const { run } = world.start().say('done', { tokens });
    const sibling = world.start().say('done').run;
    expect([run.usage, world.session().treeUsage]).toMatchObject([{ estimated: true }, { estimated: true }]);
    expect(sibling.usage).not.toHaveProperty('estimated');
    expect(announced(world)).toContain(', estimated)');
  });

  it('of a failed attempt counts towards the run and its budget, unless it is nothing', () => {
    const world = given();
    const child = world.start({ budget: { tokens: 150 } });
    world.when((d) =>
      recordFailedAttempt(d, child.claim, { model: PRICED, tokens: { ...TOKENS, input: 0, output: 0 } }),
    );
    expect(world.emitted).toEqual([]);
    world.when((d) => recordFailedAttempt(d, child.claim, { model: PRICED, tokens: TOKENS }));
    expect(child.call('read').finishTool().run).toMatchObject({
      apiCalls: 1,
      usage: { total: 200, costUsd: 0.24 },
      outcome: { exitReason: 'budget' },
    });
  });
});

describe('a fallback', () => {
  it('that answered is named by the run and its announcement', () => {
    const world = given();
    const { run } = world.start().say('done', { model: UNPRICED });
    expect(answeringModel(run)).toBe(modelName(UNPRICED));
    expect(announced(world)).toContain(
      `Model: ${modelName(UNPRICED)} answered, as a fallback for ${modelName(PRICED)}`,
    );
  });

  it('that answered only earlier steps leaves one warning', () => {
    const step = { model: UNPRICED, calls: [{ id: 'a', name: 'read', arguments: '{}' }] };
    const { run } = given().start().say('', step).finishTool().say('', step).finishTool().say('done');
    expect(answeringModel(run)).toBe(modelName(PRICED));
    expect(run.warnings).toEqual([expect.stringContaining(modelName(UNPRICED))]);
  });
});

it('records a reply as the first release does while one of its pods is alive', () => {
  const world = given();
  world.writableRevision = 1;
  const child = world.start();
  world.when((d) => recordFailedAttempt(d, child.claim, { model: PRICED, tokens: TOKENS }));
  child.say('half', { ...CUT, model: UNPRICED, tokens: { ...TOKENS, estimated: true } });
  expect(child.run.outcome).toMatchObject({ exitReason: 'completed', result: 'half' });
  expect(revisionOfLog(world)).toBe(1);
});

it("stores a run's state in version 1 until that cannot hold it, and reads either back the same", () => {
  const child = given().start();
  const [plain, cut] = [child.run, child.say('half', CUT).run];
  const stored = (run: object): object => toStoredState('run', { ...run });
  expect(JSON.stringify(stored(plain))).not.toContain('cutAnswer');
  expect(stored(plain)).not.toHaveProperty('stateVersion');
  expect(stored(cut)).toMatchObject({ stateVersion: 2, cutAnswer: { text: 'half' } });
  for (const run of [plain, cut]) expect(fromStoredState('run', stored(run))).toEqual(run);
});
