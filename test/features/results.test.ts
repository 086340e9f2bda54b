// What a caller can ask of a result, and do with it: budgets, checked output, follow-ups and re-runs.
import { describe, expect, test } from 'vitest';
import { tool } from '#test/model';
import type { Json } from '#test/rest';
import { expectProblem, lastResult, look, script, stage } from './stage.js';

const app = stage({ subagents: { maxSpawnDepth: 2, budget: { tokens: 1000 } } });

// Each model call is 110 tokens, and $0.12 on the priced model.
const endless = () => script(...Array.from({ length: 20 }, () => look('Still looking.')));

describe('a budget', () => {
  test.each([
    [{ tokens: 300 }, 3],
    [{ costUsd: 0.2 }, 2],
    [{ tokens: 1_000_000 }, 10],
  ])("of %j, within the operator's 1,000 tokens, allows %i calls", async (budget, apiCalls) => {
    expect(await app.finish(endless().tag, { budget })).toMatchObject({
      status: 'interrupted',
      exitReason: 'budget',
      partialResult: 'Still looking.',
      apiCalls,
    });
  });

  test('covers descendants', async () => {
    const top = await app.finish(script(tool('delegate_task', { goal: endless().tag })).tag, {
      budget: { tokens: 400 },
    });
    expect(top).toMatchObject({ exitReason: 'budget', usage: { total: 110 }, treeUsage: { total: 440 } });
  });

  test('of runs refuses the spawn that would pass it, to a caller and to a model', async () => {
    const key = await app.external({ budget: { runs: 2 } });
    const top = script(tool('delegate_task', { tasks: [{ goal: 'a' }, { goal: 'b' }] }));
    await app.ended((await app.spawn(key, top.tag)).runId);
    expect(lastResult(top.calls[1]!).code).toBe('budget_exceeded');
    await app.spawn(key, 'a');
    await expectProblem(app.trySpawn(key, {}), 409, 'budget_exceeded', 'budget.runs');
  });

  test('of a hosted session ends its turns, and the person is told', async () => {
    const key = await app.hosted({ budget: { tokens: 100 } });
    await app.turn(key, 'Hello');
    expect(await app.turn(key, 'More')).toMatchObject({ exitReason: 'budget', apiCalls: 0 });
    expect((await app.replies(key))[1].text).toContain('budget.tokens');
    await expectProblem(app.trySpawn(key, {}), 409, 'budget_exceeded');
  });

  test('in dollars is refused on a model without prices', async () => {
    const [budget, model] = [{ costUsd: 5 }, 'scripted/large'];
    for (const answer of [
      app.trySpawn(await app.external(), { budget, model }),
      app.trySpawn(await app.external({ budget }), { model }),
      app.post('/v1/sessions', { name: 'refused', budget, model }),
    ]) {
      await expectProblem(answer, 400, 'budget_unenforceable', model);
    }
  });
});

describe('checked output', () => {
  const outputSchema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };

  test.each([
    [['{"n": 1}'], { status: 'completed', output: { n: 1 }, apiCalls: 1 }],
    [['```json\n{"n": 1}\n```'], { status: 'completed', output: { n: 1 }, apiCalls: 1 }],
    [['{"n": "one"}', '{"n": 1}'], { status: 'completed', output: { n: 1 }, apiCalls: 2 }],
    [['One.', '{}'], { status: 'failed', output: null, result: null, apiCalls: 2, error: { code: 'invalid_output' } }],
  ])('judges the replies %j', async (replies, expected) => {
    const child = script(...replies);
    expect(await app.finish(child.tag, { outputSchema })).toMatchObject(expected);
    expect(child.calls[0]!.lastUser).toContain('"required":["n"]');
  });

  test('tells the child what was wrong, also through delegate_task', async () => {
    const child = script('{"n": "one"}', '{"n": 1}');
    const top = script(tool('delegate_task', { tasks: [{ goal: child.tag, output_schema: outputSchema }] }));
    await app.finish(top.tag);
    expect(child.calls[1]!.lastUser).toMatch(/\/n.*integer/);
    expect(lastResult(top.calls[1]!).results).toMatchObject([{ summary: '{"n": 1}' }]);
  });

  test.each([{ type: 'wrong' }, { $ref: '#/missing' }, { pattern: '(' }])('refuses the schema %j', async (schema) => {
    await expectProblem(
      app.trySpawn(await app.external(), { outputSchema: schema }),
      400,
      'invalid_schema',
      'outputSchema',
    );
  });
});

test("a follow-up is a new run in the child's session, and reports to the same requester", async () => {
  const child = script('Blue.', 'Navy.');
  const first = await app.finish(child.tag, { taskName: 'colour' });
  const second = await app.turn(first.sessionKey, 'Which shade?');
  expect(second).toMatchObject({ sessionKey: first.sessionKey, task: 'Which shade?', usage: { total: 110 } });
  expect(child.calls[1]!.all).toMatch(/Blue\.\nWhich shade\?$/);
  const heard = (await app.inbox(first.requesterKey)).map(({ results: [run] }: Json) => [run.runId, run.result]);
  expect(heard).toEqual([
    [first.runId, 'Blue.'],
    [second.runId, 'Navy.'],
  ]);
});

describe('a re-run', () => {
  const fork = (runId: string, body: object) => app.post(`/v1/runs/${runId}/fork`, body);

  test('starts from the transcript as it stood at any event, and leaves the original alone', async () => {
    const child = script(look('Step one.'), 'First ending.');
    const original = await app.finish(child.tag);
    const { events } = await app.get(`/v1/runs/${original.runId}/events`);
    const replied = events.find(({ type }: Json) => type === 'run.progressed').seq;
    for (const { seq: atSeq, type } of events) {
      const { runId } = await app.ok(fork(original.runId, { atSeq, message: 'Try again', model: 'scripted/large' }));
      expect(await app.ended(runId), type).toMatchObject({ result: 'done', model: 'scripted/large' });
      const { all, lastUser } = child.calls.at(-1)!;
      expect([all.includes('Step one.'), lastUser.includes('Try again')], type).toEqual([atSeq >= replied, true]);
    }
    expect(await app.run(original.runId)).toEqual(original);
    expect(await app.inbox(original.requesterKey)).toHaveLength(events.length + 1);
  });

  test('is refused outside the run, on an unknown model, and for a top-level turn', async () => {
    const { runId } = await app.finish('a');
    for (const atSeq of [1, 9999]) await expectProblem(fork(runId, { atSeq }), 400, 'invalid_request', 'atSeq');
    await expectProblem(fork(runId, { atSeq: 5, model: 'scripted/ghost' }), 400, 'unknown_model');
    await expectProblem(fork((await app.turn(await app.hosted(), 'a')).runId, { atSeq: 5 }), 400, 'no_transcript');
  });
});
