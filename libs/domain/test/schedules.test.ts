import { describe, expect, it } from 'vitest';
import { eraseIfIdle } from '../src/erasure/erasure.js';
import { fireSchedule } from '../src/schedules/fireSchedule.js';
import type { ScheduleSpec } from '../src/schedules/schedule.js';
import { setSchedule, type Calendar } from '../src/schedules/schedules.js';
import { endSession } from '../src/sessions/sessions.js';
import { spawn } from '../src/spawning/spawn.js';
import { later } from '../src/time.js';
import { Decision } from '../src/tree/decision.js';
import { FACTS, given, givenHosted, order, ROOT } from './support/world.js';

const HOUR = 3600;
const NINE = '2030-01-01T09:00:00.000Z';
const hourly: Calendar = (_, after) => later(`${after.slice(0, 13)}:00:00.000Z`, HOUR * 1000);

function givenSchedule(changes: Partial<ScheduleSpec> = {}, world = given()) {
  const spec: ScheduleSpec = {
    ...{ cron: '0 * * * *', at: null, timezone: 'UTC', spawn: {}, permittedAgents: null },
    ...{ missed: 'once', overlap: 'allow', daylightSaving: 'exact', ...changes },
  };
  const set = () => world.when((d) => setSchedule(d, 'tick', spec, hourly));
  const { seq } = set();
  const spawnOne = (d: Decision) => ({ runId: spawn(d, ROOT, order({ schedule: 'tick' }), FACTS).id });
  /** The runs that a sweep starts after that many seconds. */
  const sweep = (seconds: number) => {
    world.pass(seconds);
    const before = world.events('schedule.fired').length;
    world.when((d) => fireSchedule(d, { name: 'tick', seq, spawn: spawnOne, calendar: hourly }));
    return world
      .events('schedule.fired')
      .slice(before)
      .map(({ data }) => world.run({ id: data.runId }));
  };
  return { world, set, sweep, state: () => world.tree.get('schedule', 'tick') };
}

describe('a schedule', () => {
  it('keeps its tree from being erased by age', () => {
    const { world } = givenSchedule();
    world.when((d) => eraseIfIdle(d, d.tree.seq));
    expect(world.emitted).toEqual([]);
  });

  it('spawns once for a due time, however often it is swept or set again', () => {
    const { world, set, sweep } = givenSchedule();
    expect(sweep(HOUR - 1)).toEqual([]);
    const [run] = sweep(1);
    set();
    expect([world.emitted, sweep(0)]).toEqual([[], []]);
    world.claim(run!).say('done');
    expect(world.announcements()[0]!.spec.text).toContain('Source: cron\nSchedule: tick');
  });

  it.each([
    [{ spawn: { task: 'Another' } }, '2030-01-01T01:00:00.000Z'],
    [{ cron: '0 9 * * *' }, NINE],
    [{ timezone: 'Europe/Oslo' }, NINE],
    [{ daylightSaving: 'once' }, NINE],
  ] as const)('that is changed by %j is next due at %s', (change, nextAt) => {
    const { world, state } = givenSchedule();
    world.when((d) => setSchedule(d, 'tick', { ...state().spec, ...change }, () => NINE));
    expect(state().nextAt).toBe(nextAt);
  });

  it.each([
    ['once', 1],
    ['skip', 0],
    ['all', 3],
  ] as const)('after downtime, with missed %s, spawns %i and goes on', (missed, runs) => {
    const { sweep, state } = givenSchedule({ missed });
    expect(sweep(3.5 * HOUR)).toHaveLength(runs);
    expect(state().nextAt).toBe('2030-01-01T04:00:00.000Z');
  });

  it.each([
    ['allow', 1, 'queued'],
    ['skip', 0, 'queued'],
    ['wait', 0, 'queued'],
    ['replace', 1, 'interrupted'],
  ] as const)('while its last run is going, with overlap %s, spawns %i', (overlap, runs, status) => {
    const { world, sweep } = givenSchedule({ overlap });
    const [first] = sweep(HOUR);
    expect([sweep(HOUR).length, world.run(first!).status]).toEqual([runs, status]);
  });

  it('that waited spawns as soon as the last run has ended', () => {
    const { world, sweep } = givenSchedule({ overlap: 'wait' });
    const [first] = sweep(HOUR);
    sweep(HOUR);
    world.claim(first!).say('done');
    expect(sweep(5)).toHaveLength(1);
  });

  it('is paused by five failures in a row, tells its session once, and resumes when set again', () => {
    const { world, set, sweep, state } = givenSchedule();
    const fail = (times: number) => Array.from({ length: times }, () => world.claim(sweep(HOUR)[0]!).fail());
    fail(4);
    world.claim(sweep(HOUR)[0]!).say('done');
    fail(4);
    expect(state().paused).toBeNull();
    fail(1);
    expect(sweep(HOUR)).toEqual([]);
    expect(world.announcements().filter(({ spec }) => spec.runIds.length === 0)).toMatchObject([
      { spec: { text: expect.stringContaining('5 times in a row: "the provider said 400"') } },
    ]);
    expect(set()).toMatchObject({ paused: null, failures: 0, nextAt: expect.any(String) });
  });

  it('counts a refused spawn as a failure', () => {
    const { sweep, state } = givenSchedule({}, given({}, { budget: { runs: 1 } }));
    for (let due = 0; due < 6; due++) sweep(HOUR);
    expect(state().paused).toContain('budget.runs');
  });

  it('catches up on all missed times as the limit of children lets it', () => {
    const { world, sweep, state } = givenSchedule({ missed: 'all' });
    const first = sweep(12.5 * HOUR);
    expect([first.length, sweep(1).length]).toEqual([5, 0]);
    for (const run of first) world.claim(run).say('done');
    expect(sweep(1)).toHaveLength(5);
    expect(state()).toMatchObject({ paused: null, failures: 0 });
    expect(world.events('schedule.skipped')).toEqual([]);
  });

  it('wakes no model when a close ends its fifth failing run', () => {
    const { world, sweep } = givenSchedule({}, givenHosted({ worktreeIsolation: true }));
    const fail = () => world.claim(sweep(HOUR)[0]!).openWorktree().fail();
    for (let count = 0; count < 4; count++) {
      fail().closeWorktree();
      world.claim(world.turn!).say('NO_REPLY');
    }
    fail();
    world.when((d) => endSession(d, ROOT, 'closed'));
    expect(world.emitted).toContain('schedule.paused');
    expect(world.turn).toBeFalsy();
  });

  it('ends with its session', () => {
    const { world, sweep } = givenSchedule();
    world.when((d) => endSession(d, ROOT, 'closed'));
    expect([world.session().schedules, sweep(HOUR)]).toEqual([[], []]);
  });
});
