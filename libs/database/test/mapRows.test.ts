import { afterAll, expect, test } from 'vitest';
import { freshDatabase } from '#test/postgres';
import { Database } from '../src/database.js';
import { Outage } from '../src/outage.js';

const db = new Database(await freshDatabase(), { noTimeouts: true, connections: 1 });
afterAll(() => db.close());

const halves = (text: string, ...values: unknown[]) => db.mapRows({ text }, values, ({ n }: { n: number }) => n / 2);

test('maps every row, in order', async () => {
  expect(await halves('SELECT generate_series(2, $1::int, 2) AS n', 6)).toEqual([1, 2, 3]);
  expect(await halves('SELECT generate_series(2, $1::int, 2) AS n', 0)).toEqual([]);
});

test('rejects when the query fails part way, and goes on working', async () => {
  await expect(halves('SELECT 1 / (3 - x) AS n FROM generate_series(1, 5) AS x')).rejects.toThrow('division by zero');
  await expect(halves('SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)')).rejects.toThrow(Outage);
  expect(await halves('SELECT 2 AS n')).toEqual([1]);
});
