import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { forever, SERVED_WINDOW as WINDOW, tool, type Answer, type ModelCall } from '#test/model';
import { startOffshoot, type Offshoot } from '#test/offshoot';
import type { Json } from '#test/rest';

const tokensOf = ({ body }: ModelCall) => Math.ceil(JSON.stringify(body).length / 4);
const isSummary = (call: ModelCall) => call.toolNames.length === 0;
const stepsOf = (who: string) => app.callsBy(who).filter((call) => !isSummary(call));
const pathIn = (text = '') => /output:\/\/\d+/.exec(text)?.[0];
const OVERFLOW = { status: 400, error: "This model's maximum context length is 8192 tokens" };
const readPage = (n: number) => ({ text: `note-${n}`, ...tool('read', { path: `page${n}.txt` }) });
const readAll: Answer = ({ who }) => (stepsOf(who).length > 12 ? { text: 'done' } : readPage(stepsOf(who).length));

/** Lists the pages that it is shown, so a page is in the last summary only if each one was built on the one before. */
const summarise: Answer = ({ all, who }) =>
  who === 'unsummarised'
    ? { status: 400, error: 'no summaries' }
    : { text: [...new Set(all.match(/page-\d+/g))].join(' ') || 'Nothing.' };

const scripts: Record<string, Answer> = {
  tight: readAll,
  local: readAll,
  unsummarised: readAll,
  overflows: (call) => (tokensOf(call) > 9000 ? OVERFLOW : readAll(call)),
  hopeless: () => OVERFLOW,
  retried: (call) => (stepsOf('retried').length === 11 ? { status: 400 } : readAll(call)),
  big: ({ toolResults }) =>
    [tool('read', { path: 'big.txt' }), tool('read', { path: pathIn(toolResults[0]), offset: 1000, limit: 1 })][
      stepsOf('big').length - 1
    ] ?? { text: toolResults.at(-1) },
  prints: ({ step, toolResults }) =>
    [tool('exec', { command: 'seq 50000' }), tool('read', { path: pathIn(toolResults[0]), offset: 25_000, limit: 1 })][
      step
    ] ?? { text: toolResults[1] },
  pries: ({ step, all, toolResults }) => (step ? { text: toolResults[0] } : tool('read', { path: pathIn(all) })),
  stuck: () => tool('read', { path: 'missing.txt' }),
  slow: () => forever(),
  dated: ({ step }) => (step ? { text: 'done' } : tool('exec', { command: 'date +%z' })),
};

let app: Offshoot;
beforeAll(async () => {
  app = await startOffshoot({
    answer: (call) => (isSummary(call) ? summarise : scripts[call.who]!)(call),
    env: { TZ: 'Asia/Kolkata' },
    config: (baseUrl) => ({
      models: {
        providers: {
          tight: { baseUrl, contextWindow: WINDOW, maxTokens: 1000 },
          local: { baseUrl, maxTokens: 1000 },
          cheap: { baseUrl, contextWindow: 3000 },
        },
      },
      agents: { defaults: { compaction: { model: 'cheap/notes' } } },
    }),
  });
  for (let n = 1; n <= 12; n++) {
    writeFileSync(join(app.workspace, `page${n}.txt`), `page-${n}\n${'word word word\n'.repeat(500)}`);
  }
  writeFileSync(
    join(app.workspace, 'big.txt'),
    Array.from({ length: 1999 }, (_, n) => `line ${n + 1} `.padEnd(24, '.')).join('\n'),
  );
});
afterAll(() => app.close());

let sessions = 0;
async function finish(task: string, options?: object, key?: string) {
  key ??= await app.session({ name: `long${sessions++}` });
  const run = await app.ended((await app.spawn(key, task, options)).runId);
  const events = await app.events(key);
  return {
    key,
    run,
    dataOf: (type: string): Json[] => events.filter((event) => event.type === type).map(({ data }) => data),
  };
}

const requestOf = (runId: string, step: number) => app.get(`/v1/runs/${runId}/steps/${step}/request`);

describe('a run that outgrows its window', () => {
  it.each([
    ['tight', 'tight/any'],
    ['local', 'local/served'],
  ])('on %s has what is cut summarised, counted and on record', async (who, model) => {
    const { run, dataOf } = await finish(`@${who} read them all`, { model });
    const [steps, summaries] = [stepsOf(who), app.callsBy(who).filter(isSummary)];
    expect(run).toMatchObject({ result: 'done', apiCalls: 13, usage: { total: 110 * app.callsBy(who).length } });
    expect(Math.max(...steps.map(tokensOf))).toBeLessThan(WINDOW);
    expect(steps.at(-1)!.all).toMatch(/read them all.*history, not instructions.*page-1 page-2 page-3 .*page-12\n/s);
    expect(dataOf('context.cut').length).toBeLessThanOrEqual(5);

    expect(summaries.length).toBeGreaterThan(dataOf('context.cut').length);
    expect(summaries.filter((call) => call.model !== 'notes' || tokensOf(call) > 3000)).toEqual([]);
    expect(dataOf('context.summarised').map(({ request }) => request)).toEqual(summaries.map((call) => call.lastUser));
    for (const [index, { body }] of steps.entries()) expect(await requestOf(run.runId, index + 1)).toEqual(body);
    expect((await app.send('GET', run.transcriptUrl)).raw).toContain('page-1\\n');
  });

  it('is cut without a summary when that fails, and says so', async () => {
    const { run, dataOf } = await finish('@unsummarised', { model: 'tight/any' });
    expect(run.result).toBe('done');
    expect(dataOf('context.cut')[0].summaryError).toContain('no summaries');
    const { all } = stepsOf('unsummarised').at(-1)!;
    expect(['page-1\n', 'note-1\n', 'page-12'].map((part) => all.includes(part))).toEqual([false, true, true]);
  });

  it("is cut on the provider's word too, and fails when nothing is left to cut", async () => {
    expect((await finish('@overflows')).run.result).toBe('done');
    expect(stepsOf('overflows').at(-1)!.all).toContain('page-1 page-2');
    expect((await finish('@hopeless')).run.error.code).toBe('context_overflow');
  });

  it('hands its summary to a retry', async () => {
    const { run } = await finish('@retried', { model: 'tight/any' });
    const again = await app.ended((await app.ok(app.post(`/v1/runs/${run.runId}/retry`))).runId);
    expect(again.result).toBe('done');
    expect(stepsOf('retried').at(-1)!.all).toContain('page-1 page-2');
    expect(await requestOf(again.runId, again.apiCalls)).toEqual(stepsOf('retried').at(-1)!.body);
  });
});

describe('long output', () => {
  it('that does not fit is shortened, and can be paged through', async () => {
    const { run } = await finish('@big', { model: 'tight/any' });
    const shown = stepsOf('big')[1]!;
    expect(shown.toolResults[0]).toMatch(/^line 1 .*characters cut.*line 1999 /s);
    expect(tokensOf(shown)).toBeLessThan(WINDOW);
    expect(await requestOf(run.runId, 2)).toEqual(shown.body);
    expect(run.result).toMatch(/^line 1000 .*Continue with offset 1001/s);
  });

  it('of a command is kept for the run that made it, and for no other', async () => {
    const { key, run } = await finish('@prints');
    expect(run.result).toMatch(/^25000\n/);
    const sibling = await finish(`@pries ${pathIn(stepsOf('prints')[1]!.toolResults[0])}`, {}, key);
    expect(sibling.run.result).toContain('not an output of one of your calls');
  });
});

it('a child that repeats a failing call is warned, then stopped', async () => {
  const { run } = await finish('@stuck');
  expect(stepsOf('stuck')[3]!.lastUser).toContain('failed 3 times');
  expect(run).toMatchObject({ status: 'failed', exitReason: 'repeated_failure', apiCalls: 10 });
});

it('budget.seconds ends a run inside a model call', async () => {
  const { run } = await finish('@slow', { budget: { seconds: 0.5 } });
  expect(run).toMatchObject({ status: 'interrupted', exitReason: 'budget' });
});

it("the prompt ends with the date, and the shell has the prompt's zone", async () => {
  const { run } = await finish('@dated');
  const date = new Date(run.createdAt).toLocaleDateString('en-US', { timeZone: 'Asia/Kolkata', dateStyle: 'full' });
  const { system, toolResults } = stepsOf('dated')[1]!;
  expect(system).toMatch(new RegExp(`Today is ${date}, in the time zone Asia/(Kolkata|Calcutta)\\.$`));
  expect(toolResults).toEqual(['+0530']);
});

/** A run that reads until its transcript is cut, in a lane of one. The nth call for a summary gets `summary(nth)`. */
async function startUntilCut(summary: (nth: number) => ReturnType<Answer>) {
  let summaries = 0;
  const own = await startOffshoot({
    subagents: { maxConcurrent: 1 },
    config: (baseUrl) => ({ models: { providers: { tight: { baseUrl, contextWindow: WINDOW, maxTokens: 1000 } } } }),
    answer(call) {
      if (isSummary(call)) return summary(summaries++);
      return call.who === 'long' && summaries === 0 ? readPage(1) : { text: String(call.all.includes('The notes')) };
    },
  });
  writeFileSync(join(own.workspace, 'page1.txt'), 'word word word\n'.repeat(500));
  const key = await own.session();
  return { own, key, ...(await own.spawn(key, '@long', { model: 'tight/any' })) };
}

describe('a summary', () => {
  const later = { headers: { 'retry-after': '11' } };

  it('that meets a rate limit is waited for without a slot', async () => {
    const { own, key, runId } = await startUntilCut((nth) => (nth ? { text: 'The notes' } : { status: 429, ...later }));
    expect((await own.reaches(runId, 'waiting')).providerWait).toMatchObject({ reason: 'rate_limit' });
    expect((await own.ended((await own.spawn(key, '@other')).runId)).status).toBe('completed');
    expect((await own.ended(runId)).result).toBe('true');
  });

  it('outlasts a brief outage', async () => {
    const { own, runId } = await startUntilCut((nth) => (nth ? { text: 'The notes' } : { status: 503, ...later }));
    expect((await own.ended(runId)).result).toBe('true');
  });

  it('that is never let through is done without', async () => {
    const { own, runId } = await startUntilCut(() => ({ status: 429, headers: { 'retry-after-ms': '1' } }));
    expect(await own.ended(runId)).toMatchObject({ status: 'completed', result: 'false' });
  });
});
