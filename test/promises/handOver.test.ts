import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { forever } from '#test/model';
import { startOffshoot } from '#test/offshoot';
import { until } from '#test/until';
import { processEnds } from '#test/waitingCommand';
import { asked, effect, effectsOf, eventsOf, letGo, LONG_LEASE } from './stage.js';

// Under this mode, anything that counted as a recovery would end the run as `unknown`.
const subagents = { recovery: { mode: 'unknown' } };

test('on SIGTERM a worker hands its runs over at once, lets a tool finish first, and exits 0', async () => {
  const app = await startOffshoot({
    workers: 1,
    subagents,
    config: { cluster: { ...LONG_LEASE, drainSeconds: 600 } },
    answer({ who, nth }) {
      if (nth > 0) return { text: 'done' };
      return who === 'working' ? effect('working') : forever();
    },
  });
  const leaving = app.workers[0]!;
  const folder = join(app.workspace, 'project');
  mkdirSync(folder);
  const key = await app.session();
  const thinking = await app.spawn(key, '@thinking');
  const working = await app.spawn(key, '@working');
  const homeless = await app.spawn(key, '@homeless', { cwd: folder });
  await Promise.all([asked(app, 'thinking'), asked(app, 'homeless'), effectsOf(app, 'working')]);
  await app.addWorker();
  rmSync(folder, { recursive: true });

  leaving.signal('SIGTERM');
  expect((await app.ended(thinking.runId)).status).toBe('completed');
  expect(await app.ended(homeless.runId)).toMatchObject({ status: 'failed', error: { code: 'workspace_lost' } });
  expect((await app.get(`/v1/runs/${working.runId}`)).activity.currentTool).toBe('exec');
  expect(leaving.alive).toBe(true);

  letGo(app, 'working');
  expect(await leaving.exited).toBe(0);
  expect((await app.ended(working.runId)).status).toBe('completed');
  expect(app.callsBy('working')[1]?.toolResults).toEqual([expect.stringContaining('finished')]);
  expect(await effectsOf(app, 'working')).toHaveLength(1);
  expect(await eventsOf(app, working.runId, 'run.handed_over')).toHaveLength(1);
});

test('at the drain deadline a tool is killed and not run again, and the next worker takes over the timers', async () => {
  const app = await startOffshoot({
    workers: 1,
    subagents: { ...subagents, archiveAfterMinutes: 0.001 },
    config: { cluster: { ...LONG_LEASE, drainSeconds: 0.2 } },
    answer: ({ step }) => (step === 0 ? effect('endless') : { text: 'done' }),
  });
  const { runId } = await app.spawn(await app.session(), '@endless');
  const [pid] = await effectsOf(app, 'endless');

  expect(await app.workers[0]!.stop('SIGTERM')).toBe(0);
  await processEnds(pid!);
  await app.addWorker();

  expect((await app.ended(runId)).status).toBe('completed');
  expect(app.calls.at(-1)?.toolResults).toEqual([expect.stringContaining('is unknown')]);
  expect(await effectsOf(app, 'endless')).toEqual([pid]);
  await until('the run to be archived', async () => (await app.get(`/v1/runs/${runId}`)).archivedAt);
});
