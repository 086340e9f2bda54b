import { describe, expect, test } from 'vitest';
import type { Run } from '#contracts/runs';
import type { StoredEvent } from '#domain/events/event';
import { NO_USAGE } from '#domain/usage';
import { TreeHistory } from '../src/data/treeHistory.js';
import { addDelta, type Draft } from '../src/data/drafts.js';
import { earlierRuns, failedTasks } from '../src/run/lineage.js';
import { axisTop, lastDays } from '../src/usage/series.js';
import { summariseCall } from '../src/run/callSummary.js';
import { buildBranches, rowsOf } from '../src/tree/branches.js';
import { spansOf, ticksOf } from '../src/tree/spans.js';
import { formatBytes } from '../src/ui/format.js';

const at = (second: number) => new Date(second * 1000).toISOString();

describe('branches', () => {
  const run = (
    task: string,
    sessionKey: string,
    requesterKey: string | null,
    depth: number,
    from: number,
    to: number,
  ) =>
    ({
      ...{ runId: task, task, sessionKey, requesterKey, depth, createdAt: at(from), endedAt: at(to) },
      ...{ status: 'completed', usage: { ...NO_USAGE, total: 1 }, filesTouched: ['shared.txt', `${task}.txt`] },
    }) as Run;
  const top = buildBranches([
    run('late', 'd', 'a', 2, 21, 22),
    run('follow-up', 'a', 'main', 1, 20, 30),
    run('leaf', 'b', 'a', 2, 2, 3),
    run('lead', 'a', 'main', 1, 1, 9),
    run('turn', 'main', null, 0, 1, 5),
  ]);
  const outline = (folded: string[], search = '') =>
    rowsOf(top, new Set(folded), { search }).map(({ level, run }) => '.'.repeat(level) + run.task);

  test('a run hangs under the run that its requester had at the time', () => {
    expect(outline([])).toEqual(['turn', '.lead', '..leaf', 'follow-up', '.late']);
  });

  test('a branch counts a file once', () => {
    expect(top[0]?.totals).toMatchObject({ runs: 3, usage: { total: 3, costUsd: null } });
    expect(top[0]?.totals.files.size).toBe(4);
  });

  test('a filter finds a run inside a folded branch', () => {
    expect(outline(['turn'])).toEqual(['turn', 'follow-up', '.late']);
    expect(outline(['turn'], ' LEAF')).toEqual(['turn', '.lead', '..leaf']);
  });
});

describe('a search', () => {
  const run = { runId: 'add12345-0000', label: 'Billing', task: 'Port it.\nFix the  (ledger).', status: 'running' };
  const top = buildBranches([{ ...run, usage: NO_USAGE, filesTouched: [] } as unknown as Run]);
  const finds = (search: string, status?: string) => rowsOf(top, new Set(), { search, status }).length === 1;

  test.each(['billing', 'THE (ledger)', 'it. fix', 'add12345', ' '])('for "%s" finds it', (search) => {
    expect([finds(search), finds(search, 'running'), finds(search, 'failed')]).toEqual([true, true, false]);
  });

  test.each(['run', 'add', '123', 'billing port', 'p.rt', '\\', 'null'])('for "%s" does not', (search) => {
    expect(finds(search)).toBe(false);
  });
});

test('a run’s lineage follows retries and follow-ups', () => {
  const failed = { status: 'failed', exitReason: 'error', endedAt: at(9), depth: 1 };
  const list = [
    { runId: 'first', sessionKey: 'a', delegationId: 'batch', retriedBy: 'retry' },
    { runId: 'retry', sessionKey: 'b', retryOf: 'first' },
    { runId: 'follow-up', sessionKey: 'b' },
    { runId: 'stopped', sessionKey: 'c', delegationId: 'batch', exitReason: 'stopped' },
    { runId: 'broken', sessionKey: 'd', delegationId: 'batch' },
  ].map((run, index) => ({ ...failed, ...run, createdAt: at(index) }) as unknown as Run);
  const runs = new Map(list.map((run) => [run.runId, run]));
  expect(earlierRuns(list[2]!, runs).map(({ runId }) => runId)).toEqual(['first', 'retry']);
  expect(failedTasks('batch', runs)).toBe(1);
});

test('a chart has whole days in UTC, and a round top', () => {
  expect(lastDays(2, Date.parse('2030-03-01T00:30:00Z'))).toEqual(['2030-02-28', '2030-03-01']);
  expect([0, 0.3, 100, 101, 7000].map(axisTop)).toEqual([1, 0.5, 100, 200, 10_000]);
});

describe('spans', () => {
  const types = 'spawned started pause_requested resumed orphaned started paused resumed started completed'.split(' ');
  const events = types.map((type, index) => ({ type: `run.${type}`, seq: index + 1, at: at(index), runId: 'r' }));
  const treeHistory = new TreeHistory('main');
  for (const event of [events[4], ...events.slice(0, 3), ...events]) treeHistory.add(event as StoredEvent);
  const spans = (seq: number, second: number) =>
    spansOf(treeHistory.phases.get('r') ?? [], { seq, at: second * 1000 })
      .map(({ phase, from, to }) => `${phase} ${from / 1000}-${to / 1000}`)
      .join(', ');

  test('follow the log, whatever arrives early or twice, and a withdrawn pause leaves no mark', () => {
    expect(spans(Infinity, 99)).toBe(
      'queued 0-1, running 1-4, queued 4-5, running 5-6, paused 6-7, queued 7-8, running 8-9',
    );
  });

  test('end where the replay stands', () => {
    expect(spans(3, 2)).toBe('queued 0-1, running 1-2');
  });

  test.each([1, 999, 61_000, 86_400_000 * 400])('an axis of %i ms has a few ticks', (ms) => {
    expect(ticksOf(ms).length).toBeGreaterThan(0);
    expect(ticksOf(ms).length).toBeLessThan(7);
  });
});

describe('drafts', () => {
  const written = (...pieces: [text: string, offset: number, step?: number][]) =>
    pieces.reduce<Draft | undefined>(
      (draft, [text, offset, step = 1]) => addDelta(draft, { runId: 'r', kind: 'text', step, text, offset }),
      undefined,
    )?.text?.text;

  test('mark what was missed', () => {
    expect(written(['cd', 2], ['ef', 4], ['ij', 8])).toBe('…cdef…ij');
  });

  test('start again with a retry or a new step', () => {
    expect(written(['ab', 0], ['x', 0], ['y', 1])).toBe('xy');
    expect(written(['ab', 0], ['z', 2, 2])).toBe('…z');
  });
});

test.each([
  ['{"command": "grep \\"due\\" src", "timeout": 5}', 'grep "due" src'],
  ['{"tasks": [{"goal": "a"}]}', '{"tasks": [{"goal": "a"}]}'],
  ['{"path": "cut off', '{"path": "cut off'],
  ['null', 'null'],
])('the gist of the arguments %s', (given, gist) => {
  expect(summariseCall(given)).toBe(gist);
});

test.each([
  ['announce.delivered', 1],
  ['delivery.failed', 1],
  ['step.started', 0],
])('after %s the inbox is as of event %i', (type, inboxSeq) => {
  const treeHistory = new TreeHistory('main');
  treeHistory.add({ seq: 1, type, sessionKey: 'main', runId: null, data: {} } as StoredEvent);
  expect(treeHistory.inboxSeq).toBe(inboxSeq);
});

test('sizes have their units', () => {
  expect([12, 1.2e6, 1.2e9].map(formatBytes)).toEqual(['12B', '1.2MB', '1.2GB']);
});
