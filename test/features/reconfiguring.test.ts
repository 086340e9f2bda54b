import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gate } from '#test/model';
import { after, look, script, stage } from './stage.js';

const app = stage({
  subagents: { allowAgents: ['*'] },
  config: { liveLogs: false, tools: { deny: ['edit'] }, agents: { list: [{ id: 'main' }, { id: 'retiring' }] } },
});

test('a restart with another configuration narrows a run, never widens it, and fails one whose agent is gone', async () => {
  const held = gate();
  const key = await app.external();
  const [kept, retired] = [script(after(held, look())), script(after(held, look()))];
  const runs = [await app.spawn(key, kept.tag), await app.spawn(key, retired.tag, { agentId: 'retiring' })];
  await held.reached(2);
  for (const { runId } of runs) await app.ok(app.control(key, runId, 'pause'));
  held.open();
  for (const { runId } of runs) await app.reaches(runId, 'paused');
  await app.api.stop('SIGTERM');
  expect(existsSync(join(app.folder, 'data/live')), 'live logs, which are off').toBe(false);

  const file = join(app.folder, 'offshoot.json5');
  const config = JSON.parse(readFileSync(file, 'utf8'));
  config.tools.deny = ['write'];
  config.agents.list.pop();
  config.agents.defaults.subagents = { maxSpawnDepth: 2, allowAgents: ['main', 'retiring'] };
  writeFileSync(file, JSON.stringify(config));
  const [api] = await Promise.all([app.addApi(), app.addWorker()]);

  for (const { runId } of runs) await api.ok(api.control(key, runId, 'resume'));
  expect(await Promise.all(runs.map(({ runId }) => api.ended(runId)))).toMatchObject([
    { status: 'completed', role: 'leaf' },
    { status: 'failed', error: { code: 'unknown_agent' } },
  ]);
  expect(kept.calls[1]!.toolNames).toEqual(kept.calls[0]!.toolNames.filter((name) => name !== 'write'));
  expect((await api.get(`/v1/sessions/${key}/agents`)).agents).toMatchObject([{ id: 'main' }]);
});
