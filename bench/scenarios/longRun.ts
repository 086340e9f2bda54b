import { sql } from '#test/postgres';
import { Api } from '../client.js';
import { medians, report, type Figures } from '../figures.js';
import { withStack } from '../stack.js';

const STORED = `
  SELECT ((SELECT sum(pg_column_size(e.*)) FROM events e) + (SELECT sum(pg_column_size(r.*)) FROM runs r)
    + (SELECT sum(pg_column_size(s.*)) FROM sessions s) + (SELECT sum(pg_column_size(i.*)) FROM items i))::float8 AS bytes`;

/** Engine time is from each answer of the model to the first byte of the next request, so it includes building it. */
export async function longRun(): Promise<void> {
  await withStack({ model: { file: 'short.txt' }, subagents: { maxIterations: 1000 } }, async (stack) => {
    const { model, databaseUrl } = stack;
    const api = new Api((await stack.pod('all')).url);
    const stored = async (): Promise<number> =>
      (await sql<{ bytes: number | null }>(databaseUrl, STORED))[0]?.bytes ?? 0;
    let trees = 0;
    async function runOf(steps: number): Promise<Figures> {
      const requester = await api.session(`long-${trees++}`);
      const before = await stored();
      Object.assign(model, { reads: steps, gapsMs: 0 });
      await requester.hear(await requester.spawn());
      return { engineMs: model.gapsMs, storedBytes: (await stored()) - before };
    }
    for (const warmUp of [500, 500]) await runOf(warmUp);
    const [short, long]: [Figures[], Figures[]] = [[], []];
    for (let round = 0; round < 5; round++) {
      short.push(await runOf(50));
      long.push(await runOf(500));
    }
    report('50 steps', medians(short));
    report('500 steps', medians(long));
    await api.pool.close();
  });
}
