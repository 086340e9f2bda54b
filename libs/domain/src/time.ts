/** An ISO 8601 instant in UTC, so that comparing the text compares the time. */
export type Instant = string;

/** Node's timers fire at once when given more. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

// A later year has a sign and more digits, and would compare as the past.
export const END_OF_TIME = Date.UTC(9999, 11, 31);

export const later = (from: Instant, ms: number): Instant =>
  new Date(Math.min(Date.parse(from) + ms, END_OF_TIME)).toISOString();

export const msBetween = (from: Instant, to: Instant): number => Date.parse(to) - Date.parse(from);

export function earliest(...instants: (Instant | null | undefined)[]): Instant | null {
  return instants.reduce<Instant | null>((first, next) => (next && (!first || next < first) ? next : first), null);
}

export const isPast = (now: Instant, due: Instant | null | undefined): boolean => !!due && due <= now;

// Making a formatter costs far more than using one, and using one more than looking up its last answer.
const dateFormats = new Map<string, { format: Intl.DateTimeFormat; minute: string; date: string }>();

/** Such as `Friday, January 4, 2030`. */
export function localDate(at: Instant, timeZone: string): string {
  const last = dateFormats.get(timeZone);
  const minute = at.slice(0, 16);
  if (last?.minute === minute) return last.date;
  const format = last?.format ?? new Intl.DateTimeFormat('en-US', { timeZone, dateStyle: 'full' });
  const date = format.format(Date.parse(at));
  dateFormats.set(timeZone, { format, minute, date });
  return date;
}
