import { expect, onTestFinished, test } from 'vitest';
import { freshDatabase } from '#test/postgres';
import { Database } from '../src/database.js';

test('a statement that runs out of time is told apart from a server that is away', async () => {
  const db = new Database(await freshDatabase(), { connections: 1 });
  onTestFinished(() => db.close());
  const slow = db.transaction((tx) => tx.query('SELECT pg_sleep(60)'), 'BEGIN; SET LOCAL statement_timeout = 50');
  await expect(slow).rejects.toMatchObject({ code: 'unavailable', message: expect.stringContaining('took too long') });
  await expect(db.query('SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)')).rejects.toThrow(
    'not answering',
  );
});
