import { describe, expect, it } from 'vitest';
import { steerRun, stopRuns } from '../src/runs/control.js';
import { retryRun } from '../src/spawning/retry.js';
import { finishTool } from '../src/steps/toolCalls.js';
import { planCut } from '../src/transcript/planCut.js';
import { recordCut, recordSummary, summaryModels } from '../src/transcript/recordCut.js';
import { summaryRequest, summarySource } from '../src/transcript/summaryRequest.js';
import { cutBoundary, ELIDED } from '../src/transcript/transcript.js';
import { PRICED, UNPRICED } from './support/settings.js';
import type { Worker } from './support/worker.js';
import { given, givenHosted, type World } from './support/world.js';

const TASK = '[Subagent Task]\ncount the files';
const DROPPED = expect.stringContaining('Earlier messages were dropped');
/** 1,000 tokens. */
const long = (letter: string) => letter.repeat(4000);

const steered = (text: string) => expect.stringMatching(new RegExp(`^\\[Steer.*\\n${text}$`));

function cut(world: World, child: Worker, wanted: number, needed = 0, summary?: string) {
  const plan = planCut(world.transcript(child.sessionKey), { wanted, needed }, true);
  if (plan && summary) plan.summary = { text: summary, before: cutBoundary(plan) };
  if (plan) world.when((d) => recordCut(d, child.claim, plan));
  return plan && world.texts(child.sessionKey);
}

function givenThreeRounds() {
  const world = given();
  const child = world.start();
  for (const letter of 'abc') child.call('read', letter).finishTool(long(letter));
  return { world, child };
}

describe('the transcript', () => {
  it('has a result for every call, though ids repeat and the run ends midway', () => {
    const world = given();
    const child = world.start().call(['read', 'exec']).finishTool('first');
    world.when((d) => stopRuns(d, [child.id], true));
    expect(world.transcript(child.sessionKey).messages().slice(2)).toEqual([
      { role: 'tool', name: 'read', text: 'first', isError: false },
      { role: 'tool', name: 'exec', text: expect.stringContaining('no result'), isError: true },
    ]);
  });

  it('carries thinking with its author', () => {
    const world = given();
    const thinking = [{ text: 'hm', carry: { signature: 's' } }];
    const child = world.start().say('done', { thinking });
    expect(world.transcript(child.sessionKey).messages()[1]).toMatchObject({ model: 'acme/priced', thinking });
  });
});

describe('cutting the context', () => {
  it('drops the oldest tool output first', () => {
    const { world, child } = givenThreeRounds();
    expect(cut(world, child, 500)).toEqual([TASK, 'a', ELIDED, 'b', long('b'), 'c', long('c')]);
  });

  it('then drops old messages, but keeps the task through every cut', () => {
    const { world, child } = givenThreeRounds();
    expect(cut(world, child, 9000)).toEqual([TASK, DROPPED, 'c', long('c')]);
    child.call('read', 'd').finishTool('short');
    expect(cut(world, child, 9000)).toEqual([TASK, DROPPED, 'd', 'short']);
  });

  it('shortens the results that the model has not seen, even behind a steer, until nothing more can go', () => {
    const world = given();
    const child = world.start().call(['read', 'read'], 'a').finishTool('small');
    world.when((d) => steerRun(d, child.id, 'hurry'));
    child.finishTool(`head${long('x')}tail`);
    const { seq } = world.events('tool.finished')[1]!;
    expect(cut(world, child, 500)).toBeNull();
    expect(cut(world, child, 9000, 9000)).toEqual([
      TASK,
      'a',
      'small',
      `head${'x'.repeat(276)}\n[… 3608 characters cut; to page through them, read the path output://${seq} …]\n${'x'.repeat(116)}tail`,
      steered('hurry'),
    ]);
    expect(cut(world, child, 9000, 9000)).toBeNull();
  });

  it('keeps every steer in order, through further cuts and two retries', () => {
    const { world, child } = givenThreeRounds();
    world.when((d) => steerRun(d, child.id, 'do not publish'));
    child.call('read').finishTool().call('read').finishTool();
    cut(world, child, 9000);
    world.when((d) => steerRun(d, child.id, 'missed'));
    let last = child;
    for (const letter of 'de') {
      const { id } = last.fail();
      last = world.claim(world.when((d) => retryRun(d, id, {})));
      last.call('read', letter).finishTool();
    }
    const carryOn = expect.stringContaining('Carry on');
    expect(cut(world, last, 9000)).toEqual([
      ...[TASK, steered('do not publish'), carryOn, steered('missed'), carryOn],
      ...[DROPPED, 'e', 'output'],
    ]);
  });

  it("keeps a fork's task after its requester's task and steers", () => {
    const world = given();
    const parent = world.start();
    world.when((d) => steerRun(d, parent.id, 'do not publish'));
    parent.call('read').finishTool();
    const fork = world.start({ task: 'publish', fork: true }, parent.sessionKey).call('read', 'a').finishTool();
    expect(cut(world, fork, 9000)).toEqual([
      TASK,
      steered('do not publish'),
      '[Subagent Task]\npublish',
      DROPPED,
      'a',
      'output',
    ]);
  });

  it('is written in the old way beside an old pod, still with the steers, and is built on afterwards', () => {
    const { world, child } = givenThreeRounds();
    world.writableRevision = 1;
    world.when((d) => steerRun(d, child.id, 'do not publish'));
    child.call('read').finishTool().call('read', 'd').finishTool(long('d'));
    const both = expect.stringMatching(/count the files.*do not publish$/s);
    expect(cut(world, child, 9000, 9000)).toEqual([both, DROPPED, 'd', ELIDED]);
    expect(world.events('context.cut')).toMatchObject([{ version: 1 }]);
    world.writableRevision = 2;
    expect(cut(world, child.call('read', 'e').finishTool(), 9000)).toEqual([both, DROPPED, 'e', 'output']);
  });

  it('keeps the latest question of a top-level session', () => {
    const world = givenHosted();
    world.claim(world.send('old')).say(long('x'));
    const turn = world.claim(world.send('new')).call('read', 'a').finishTool();
    expect(cut(world, turn, 9000)).toEqual(['new', DROPPED, 'a', 'output']);
  });

  it("keeps a follow-up's question beside the task, and only the latest", () => {
    const world = given();
    const { sessionKey } = world.start().say(long('x'));
    for (const question of ['and hidden ones?', 'and links?']) {
      const followUp = world.claim(world.send(question, sessionKey));
      for (const letter of 'ab') {
        followUp.call('read', letter).finishTool();
        expect(cut(world, followUp, 9000)).toEqual([TASK, question, DROPPED, letter, 'output']);
      }
      followUp.say('done');
    }
  });
});

describe('a summary', () => {
  it('stands where the cut ends, as history, beside what the stored state says', () => {
    const { world, child } = givenThreeRounds();
    const terminal = { cwd: '/', env: {}, background: ['npm run dev'] };
    const result = { text: 'ok', status: 'ok' as const, terminal, filesTouched: ['a.ts'] };
    child.call('exec', 'd');
    world.when((d) => finishTool(d, child.claim, child.openCall, result));
    const note = expect.stringMatching(/"npm run dev".*"a\.ts".*do not redo.*\n````text\n``` NOTES\n````$/s);
    expect(cut(world, child, 500, 0, '``` NOTES')?.slice(0, 5)).toEqual([TASK, 'a', ELIDED, note, 'b']);
  });

  it('covers each step once, and is given up only when nothing else can go', () => {
    const { world, child } = givenThreeRounds();
    cut(world, child, 500, 0, 'NOTES');
    const transcript = world.transcript(child.sessionKey);
    expect(summarySource(transcript, planCut(transcript, { wanted: 9000, needed: 0 }, true)!)).toEqual({
      goal: TASK,
      steps: ['Agent: b\nAgent called read: {}', `Result of read: ${long('b')}`],
    });
    expect(cut(world, child, 9000, 9000)?.join()).toContain('NOTES');
    expect(cut(world, child, 9000, 9000)?.join()).not.toContain('NOTES');
    expect(cut(world, child, 9000, 9000)).toBeNull();
  });

  it('is asked for in pieces that fit and leave nothing out', () => {
    const requests: string[] = [];
    for (let steps = ['§'.repeat(7000), 'small', '§'.repeat(900)]; steps.length > 0;) {
      const next = summaryRequest({ goal: long('g'), steps }, 'old', { requestChars: 3000, summaryWords: 100 });
      requests.push(next.request);
      steps = next.rest;
    }
    expect(Math.max(...requests.map(({ length }) => length))).toBeLessThan(3200);
    expect(requests.join().match(/§/g)).toHaveLength(7900);
  });

  it('counts against the budget', () => {
    const world = given();
    const child = world.start({ budget: { tokens: 50 } });
    const tokens = { input: 40, output: 10, cacheRead: 0, cacheWrite: 0 };
    const call = { model: PRICED, system: 's', request: 'r', text: 't', tokens };
    expect(world.when((d) => recordSummary(d, child.claim, call))).toContain('budget.tokens');
    expect(child.run.usage).toMatchObject({ total: 50, costUsd: 0.06 });
  });

  it('is made by the configured model, unless a dollar budget could not count that or an old pod lives', () => {
    const world = given();
    world.settings = { ...world.settings, compaction: { enabled: true, model: [UNPRICED] } };
    const modelsOf = ({ claim }: Worker) =>
      world.when((d) =>
        summaryModels(d, claim, { type: 'native', models: [{ ...PRICED, api: 'openai-responses' }], thinking: null }),
      );
    expect(modelsOf(world.start())).toEqual([UNPRICED]);
    expect(modelsOf(world.start({ budget: { costUsd: 1 } }))).toMatchObject([{ id: 'priced' }]);
    world.writableRevision = 1;
    expect(modelsOf(world.start())).toBeNull();
  });
});
