/** An ISO 8601 instant in UTC, so that comparing the text compares the time. */
export type Instant = string;

export const later = (from: Instant, ms: number): Instant => new Date(Date.parse(from) + ms).toISOString();

export const msBetween = (from: Instant, to: Instant): number => Date.parse(to) - Date.parse(from);

export function earliest(...instants: (Instant | null | undefined)[]): Instant | null {
  return instants.reduce<Instant | null>((first, next) => (next && (!first || next < first) ? next : first), null);
}
