import { CronExpression } from 'cron-parser';
import { describe, expect, it, vi } from 'vitest';
import { scheduleRequest } from '#contracts/schedules';
import { checkTimes, nextDueTime } from '../src/calendar.js';

/** The next due times, as UTC day and time. */
function dueTimes(times: object, from: string, count: number): string[] {
  const request = scheduleRequest.parse({ timezone: 'America/New_York', spawn: { task: 'a' }, ...times });
  const spec = { ...request, ...checkTimes(request), permittedAgents: null };
  const found: string[] = [];
  for (let at = nextDueTime(spec, from); at && found.length < count; at = nextDueTime(spec, at))
    found.push(at.slice(8, 19));
  return found;
}

// New York's clocks go from 02:00 to 03:00 on 10 March 2030, and from 02:00 back to 01:00 on 3 November.
const [SPRING, AUTUMN] = ['2030-03-09T12:00:00Z', '2030-11-02T12:00:00Z'];

describe('due times', () => {
  it.each([
    [{ cron: '30 2 * * *' }, SPRING, ['10T07:30:00', '11T06:30:00']],
    [{ cron: '30 2,3 * * *' }, SPRING, ['10T07:30:00', '11T06:30:00']],
    [{ cron: '30 2 * * *', daylightSaving: 'exact' }, SPRING, ['11T06:30:00']],
    [{ cron: '30 1 * * *' }, AUTUMN, ['03T05:30:00', '04T06:30:00']],
    [{ cron: '30 1 * * *', daylightSaving: 'exact' }, AUTUMN, ['03T05:30:00', '03T06:30:00', '04T06:30:00']],
    [{ cron: '*/30 * * * *' }, '2030-11-03T05:10:00Z', ['03T05:30:00', '03T06:00:00', '03T06:30:00', '03T07:00:00']],
    [{ cron: '*/15 1,2 * * *' }, '2030-11-03T06:20:00Z', ['03T07:00:00', '03T07:15:00']],
    [{ cron: '* * * * * *' }, '2030-03-10T06:59:58Z', ['10T06:59:59', '10T07:00:00', '10T07:00:01']],
    [{ cron: '0 9 * * *', timezone: 'Asia/Kolkata' }, SPRING, ['10T03:30:00']],
  ])('of %j after %s', (times, from, expected) => {
    expect(dueTimes(times, from, expected.length)).toEqual(expected);
  });

  it.each([
    ['2030-03-10T09:00:00', ['10T13:00:00']],
    ['2030-03-10T09:00:00+01:00', ['10T08:00:00']],
    ['2030-03-01T09:00:00', []],
    ['9999-12-31T23:59:59', []],
  ])('of at %s', (at, expected) => {
    expect(dueTimes({ at }, SPRING, 5)).toEqual(expected);
  });

  it.each([
    [{ cron: '30 2 * 3 0#2', daylightSaving: 'exact' }, SPRING, []],
    [{ cron: '* * * * * *' }, '2030-03-10T12:00:00Z', ['10T12:00:01']],
  ])('of %j after %s take a short search', (times, from, expected) => {
    const next = vi.spyOn(CronExpression.prototype, 'next').mockClear();
    expect(dueTimes(times, from, 1)).toEqual(expected);
    expect(next.mock.calls.length).toBeLessThan(50);
  });

  it.each([
    [{ cron: '* * *' }, 'five fields'],
    [{ cron: '61 * * * *' }, 'cron:'],
    [{ cron: '0 0 30 2 *' }, 'cron:'],
    [{ cron: '* * * * *', timezone: 'Mars/Olympus' }, 'timezone:'],
  ])('%j is refused', (times, cause) => {
    expect(() => dueTimes(times, SPRING, 1)).toThrow(cause);
  });
});
