const counts = new Intl.NumberFormat('en');
const times = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const formatCount = (count: number): string => counts.format(count);

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatCost = (usd: number | null): string => (usd === null ? '–' : `$${usd.toFixed(usd < 1 ? 4 : 2)}`);

/** With the date, unless it is today's. */
export function formatTime(instant: string): string {
  const date = new Date(instant);
  return (date.toDateString() === new Date().toDateString() ? times : dates).format(date);
}

export const sessionName = (sessionKey: string): string => sessionKey.split(':').slice(2).join(':') || sessionKey;

export const formatPairs = (pairs: object): string =>
  Object.entries(pairs)
    .map((pair) => pair.join(' = '))
    .join('\n');

const bytes = new Intl.NumberFormat('en', { notation: 'compact', style: 'unit', unit: 'byte', unitDisplay: 'narrow' });
/** The compact form of a billion is B. */
export const formatBytes = (size: number): string => bytes.format(size).replace('BB', 'GB');
