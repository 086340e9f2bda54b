import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gate, tool } from '#test/model';
import { PROVIDER_KEY } from '#test/offshoot';
import type { Json } from '#test/rest';
import { scratch } from '#test/scratch';
import { until } from '#test/until';
import { after, expectProblem, script, scriptedHarness, stage } from './stage.js';
import { commandEnds, commandStarts, letGo, processEnds } from '#test/waitingCommand';

const shared = scratch();
const app = stage({
  config: {
    mcp: { servers: { files: { command: resolve('node_modules/.bin/mcp-server-filesystem'), args: [shared] } } },
    acp: { enabled: true, agents: { scripted: scriptedHarness } },
    agents: {
      list: [
        { id: 'main', subagents: { allowAgents: ['*'] } },
        { id: 'coder', tools: { profile: 'coding', alsoAllow: ['files__read_*'] } },
        { id: 'boxed', sandbox: { mode: 'all' } },
        { id: 'outside', runtime: { type: 'acp', acp: { agent: 'scripted' } }, approvals: { mode: 'ask' } },
      ],
    },
  },
});

describe('tools', () => {
  test("of an MCP server run under the agent's policy", async () => {
    const path = join(shared, 'note.txt');
    const writes = (content: string) => tool('files__write_file', { path, content });
    await app.finish(script(writes('From a child')).tag);
    const coder = script(writes('Overwritten'), tool('files__read_text_file', { path }));
    await app.finish(coder.tag, { agentId: 'coder' });
    expect(coder.calls[2]!.toolResults).toEqual([expect.stringContaining('no tool'), 'From a child']);
  });

  test("in execute_code are the run's own, and only what it prints returns", async () => {
    writeFileSync(join(app.workspace, 'words.txt'), 'unprinted');
    const code = `const text = await tools.read({ path: 'words.txt' });
      console.log(text.includes('unprinted'));
      await tools.write({ path: 'words.txt', content: '' });`;
    const child = script(tool('execute_code', { code }));
    await app.finish(child.tag, { tools: ['execute_code', 'read'] });
    expect(child.calls[1]!.toolResults[0]).toMatch(/^true\n.*tools\.write is not available/s);
  });

  test("keep a background process's notice from the parent by default", async () => {
    const held = gate();
    const command = 'echo $$ > quiet.pid; until [ -e quiet.go ]; do sleep 0.05; done';
    const child = script(tool('exec', { command, background: true, notify_on_complete: true }), after(held));
    const key = await app.hosted();
    const { childSessionKey } = await app.spawn(key, child.tag);
    await Promise.all([commandStarts(app, 'quiet'), held.reached()]);
    letGo(app, 'quiet');
    await commandEnds(app, 'quiet');
    const notices = async () => (await app.events(key)).filter(({ type }) => type === 'notice.queued');
    await until('the notice', async () => (await notices()).length);
    expect(await notices()).toMatchObject([{ sessionKey: childSessionKey }]);
    held.open();
  });
});

describe('an ACP harness', () => {
  const acp = { runtime: 'acp', agentId: 'scripted' };

  test('does the task with its progress on record, and shows it to a parent that asks', async () => {
    const main = script(
      tool('sessions_spawn', { task: 'Go: @work', ...acp, streamTo: 'parent' }),
      tool('sessions_yield'),
    );
    const key = await app.hosted();
    await app.turn(key, main.tag);
    const [{ results }] = await app.inbox(key);
    expect(results).toMatchObject([
      { status: 'completed', result: 'Harness done.', usage: { output: 20, costUsd: null } },
    ]);
    expect((await app.send('GET', `/v1/runs/${results[0].runId}/log`)).raw).toMatch(/Let me think.*Read.*contents/s);
    expect(main.calls.at(-1)!.all).toMatch(/Progress of subagent.*I will read it.*Harness done/s);
  });

  test('keeps its model unless one is set, gets no secret, ends with its run, and can be resumed', async () => {
    const first = await app.finish('@whoami', { agentId: 'outside' });
    const { model, folder, sessionId, pids } = JSON.parse(first.result);
    expect([model, folder, sessionId]).toEqual(['small', app.workspace, first.harnessSessionId]);
    expect(first.result).not.toMatch(new RegExp(`DATABASE_URL|OFFSHOOT_API_KEY|${PROVIDER_KEY}`));
    await Promise.all(pids.map(processEnds));
    const [resumed, followUp] = await Promise.all([
      app.finish('@whoami', { ...acp, model: 'large', resumeSessionId: sessionId }),
      app.turn(first.sessionKey, '@whoami'),
    ]);
    expect([resumed, followUp].map(({ result }) => JSON.parse(result))).toMatchObject([
      { sessionId, model: 'large' },
      { sessionId },
    ]);
  });

  test('asks for permission through the approval policy', async () => {
    const task = '@ask(rm -r build)';
    const [denied, asking] = await Promise.all([app.finish(task, acp), app.start(task, { agentId: 'outside' })]);
    const approval: Json = await until('the approval', async () => (await app.get('/v1/approvals')).approvals[0]);
    expect(approval).toMatchObject({ runId: asking.runId, command: 'rm -r build' });
    await app.ok(app.post(`/v1/approvals/${approval.id}`, { approve: true }));
    expect([denied.result, (await app.ended(asking.runId)).result]).toEqual([
      'permission: reject',
      'permission: allow',
    ]);
  });

  test('that cannot be allowed a call just once is denied it, and the log says why', async () => {
    const { runId } = await app.start('@ask(ls) @always', acp);
    expect((await app.ended(runId)).result).toBe('permission: reject');
    expect((await app.send('GET', `/v1/runs/${runId}/log`)).raw).toMatch(/denied: ls \(.*no way to allow it once/);
  });

  test('is cancelled by a stop, and keeps its last text', async () => {
    const { key, runId } = await app.start('@work @wait', acp);
    await until('its work', async () => (await app.send('GET', `/v1/runs/${runId}/log`)).raw.includes('contents'));
    await app.ok(app.control(key, runId, 'stop'));
    expect(await app.ended(runId)).toMatchObject({ status: 'interrupted', partialResult: expect.any(String) });
  });

  test('that runs out of turns does not pass for one that has finished', async () => {
    expect(await app.finish('@tire', acp)).toMatchObject({ exitReason: 'output_limit', result: 'Harness done.' });
  });

  test.each([
    ['@say(hello)', 'completed'],
    ['@refuse', 'failed'],
    ['@say()', 'failed'],
  ])("has its tokens counted, in the run and in its tenant's usage: %s", async (task, status) => {
    const billed = async () =>
      (await app.get('/v1/usage?groupBy=model')).rows.find(({ model }: Json) => model === 'acp')?.usage.total ?? 0;
    const before = await billed();
    expect(await app.finish(task, acp)).toMatchObject({ status, usage: { input: 130, output: 20 } });
    expect(await billed()).toBe(before + 150);
  });

  test('that exits fails the run, with the cause', async () => {
    const { status, error } = await app.finish('@exit', acp);
    expect([status, error.message]).toEqual(['failed', expect.stringContaining('the harness broke')]);
  });

  test.each([
    ['main', { context: 'fork' }, 400, 'invalid_request'],
    ['main', { agentId: 'ghost' }, 400, 'unknown_agent'],
    ['main', { budget: { tokens: 5 } }, 400, 'budget_unenforceable'],
    ['main', { sandbox: 'require' }, 403, 'sandbox_required'],
    ['boxed', {}, 403, 'runtime_unavailable'],
  ])('is refused to %s with %j', async (agentId, body, status, code) => {
    await expectProblem(app.trySpawn(await app.external({ agentId }), { ...acp, ...body }), status, code);
  });
});
