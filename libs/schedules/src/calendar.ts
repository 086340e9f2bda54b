import { CronExpressionParser, type CronExpression } from 'cron-parser';
import { DateTime, IANAZone } from 'luxon';
import type { ScheduleRequest } from '#contracts/schedules';
import { Refusal } from '#domain/refusal';
import type { ScheduleSpec } from '#domain/schedules/schedule';
import type { Calendar } from '#domain/schedules/schedules';
import { quote } from '#domain/text/quote';
import { END_OF_TIME } from '#domain/time';

const DAY_MS = 86_400_000;
// An expression that names only times which the clock jumps over would be searched for ever.
const MAX_SEARCH_MS = 12 * 366 * DAY_MS;
/** A little over the seconds of one such hour. */
const MAX_PASSED_OVER = 4000;

/** Works on wall-clock times written as UTC, so that daylight saving is decided here and not by the parser. */
const parseCron = (cron: string, wallMs: number): CronExpression =>
  CronExpressionParser.parse(cron, { currentDate: wallMs, tz: 'UTC', hashSeed: cron });

/** The zone's offsets from a day before to a day after: two when its clocks change then. The earlier comes first. */
function offsetsAround(zone: IANAZone, ms: number): number[] {
  return [...new Set([ms - DAY_MS, ms + DAY_MS].map((time) => zone.offset(time) * 60_000))];
}

/** When a wall-clock time is due. The clock shows a time twice when it goes back, and never when it jumps over it. */
function instantsOf(zone: IANAZone, wallMs: number, policy: ScheduleSpec['daylightSaving']): number[] {
  const guesses = offsetsAround(zone, wallMs).map((offset) => wallMs - offset);
  const shown = guesses.filter((ms) => ms + zone.offset(ms) * 60_000 === wallMs);
  return policy === 'exact' ? shown : (shown.length > 0 ? shown : guesses).slice(0, 1);
}

export const nextDueTime: Calendar = ({ cron, at, timezone, daylightSaving }, after) => {
  const [zone, afterMs] = [IANAZone.create(timezone), Date.parse(after)];

  /** Reads the clock as if it had that offset now, for a due time before `best`. */
  function search(expression: string, offset: number, best = Infinity): number {
    const wallTimes = parseCron(expression, afterMs + offset);
    for (let round = 0; round < MAX_PASSED_OVER; round++) {
      const wallMs = wallTimes.next().getTime();
      if (wallMs - offset >= best) break;
      const due = instantsOf(zone, wallMs, daylightSaving).find((ms) => ms > afterMs);
      if (due !== undefined) return Math.min(due, best);
      if (wallMs > afterMs + MAX_SEARCH_MS) break;
    }
    return best;
  }

  function nextOf(expression: string): number {
    const present = zone.offset(afterMs) * 60_000;
    const other = offsetsAround(zone, afterMs).find((offset) => offset !== present);
    const due = search(expression, present);
    return other === undefined ? due : search(expression, other, due);
  }

  const ms = cron === null ? DateTime.fromISO(at ?? '', { zone }).toMillis() : nextOf(cron);
  return ms > afterMs && ms <= END_OF_TIME ? new Date(ms).toISOString() : null;
};

/** Refuses times that cannot be read, and fills in the rule for daylight saving. */
export function checkTimes({
  cron,
  at,
  timezone,
  daylightSaving,
}: ScheduleRequest): Pick<ScheduleSpec, 'cron' | 'at' | 'timezone' | 'daylightSaving'> {
  if (!IANAZone.isValidZone(timezone)) {
    throw new Refusal('invalid_request', `timezone: ${quote(timezone)} is not an IANA name, such as Asia/Tokyo`);
  }
  // As in Unix cron: what runs every hour follows the clock, and what runs at set hours runs once.
  const isHourly = cron !== undefined && checkCron(cron).fields.hour.values.length === 24;
  return {
    cron: cron ?? null,
    at: at ?? null,
    timezone,
    daylightSaving: daylightSaving ?? (isHourly ? 'exact' : 'once'),
  };
}

function checkCron(cron: string): CronExpression {
  try {
    if (![5, 6].includes(cron.trim().split(/\s+/).length)) throw new Error('it needs five fields, or six with seconds');
    const expression = parseCron(cron, 0);
    expression.next();
    return expression;
  } catch (error) {
    throw new Refusal('invalid_request', `cron: ${quote(cron)} cannot be used: ${(error as Error).message}`);
  }
}
