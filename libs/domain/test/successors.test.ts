import { expect, it } from 'vitest';
import { receiveMessage } from '../src/sessions/messages.js';
import { rerun } from '../src/spawning/rerun.js';
import { settingsWith } from './support/settings.js';
import { given } from './support/world.js';

it('puts a re-run and a follow-up into the sandbox that was turned on since', () => {
  const world = given();
  const { run } = world.start().say('done');
  world.settings = settingsWith({ agents: { main: { sandbox: 'all' } } });
  const again = world.when((d) => rerun(d, { runId: run.id, atSeq: run.seq }));
  for (const { spec } of [again, world.send('And then?', run.sessionKey)]) {
    expect(spec).toMatchObject({ sandboxed: true, backend: 'bubblewrap' });
  }
});

it('refuses both for an agent that is no longer allowed', () => {
  const world = given({ agents: { main: { subagents: { allowAgents: ['scout'] } }, scout: {} } });
  const { run } = world.start({ agentId: 'scout' }).say('done');
  world.settings = settingsWith({ agents: { scout: {} } });
  expect(world.refusal((d) => rerun(d, { runId: run.id, atSeq: run.seq }))).toMatch(/^agent_not_allowed/);
  expect(world.refusal((d) => receiveMessage(d, run.sessionKey, 'And then?', null))).toMatch(/^agent_not_allowed/);
});
