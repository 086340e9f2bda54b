import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { forever, gate, tool } from '#test/model';
import { until } from '#test/until';
import { commandEnds, commandStarts, letGo, waitingCommand } from '#test/waitingCommand';
import { after, expectProblem, look, occurrences, script, stage, together } from './stage.js';

const app = stage({
  subagents: { maxConcurrent: 50 },
  config: { delegation: { surface_child_process_notifications: true } },
});

describe('a steer', () => {
  test('waits for the tool in progress, and is shown once, as coming from outside', async () => {
    const child = script(waitingCommand('steered'), look());
    const { key, runId } = await app.start(child.tag);
    await commandStarts(app, 'steered');
    const { status, body } = await app.control(key, runId, 'steer', { message: 'Use metres' });
    expect([status, body.status]).toEqual([202, 'queued']);
    expect((await app.run(runId)).activity).toEqual({
      apiCalls: 1,
      currentTool: 'exec',
      secondsSinceProgress: expect.any(Number),
      acceptingSteer: true,
      stalling: false,
    });
    letGo(app, 'steered');
    expect(await app.ended(runId)).toMatchObject({ missedSteers: [], activity: null });
    expect(child.calls[1]!.toolResults[0]).toContain('finished');
    expect(child.calls[1]!.lastUser).toMatch(/outside.*Use metres/s);
    expect(occurrences(child.calls[2]!.all, 'Use metres')).toBe(1);
    await expectProblem(app.control(key, runId, 'steer', { message: 'Late' }), 409, 'run_ended');
  });

  test('that comes during the final reply gets another step', async () => {
    const held = gate();
    const { key, runId } = await app.start(script(after(held, 'In feet.'), 'In metres.').tag);
    await held.reached();
    await app.ok(app.control(key, runId, 'steer', { message: 'Use metres' }));
    held.open();
    expect((await app.ended(runId)).result).toBe('In metres.');
  });

  test('that is never seen is noted in the announcement', async () => {
    const key = await app.external();
    const { runId } = await app.stuck(key);
    await app.ok(app.control(key, runId, 'steer', { message: 'Use metres' }));
    await app.ok(app.control(key, runId, 'stop'));
    expect(await app.inbox(key)).toMatchObject([
      { text: expect.stringMatching(/Missed steer.*Use metres/), results: [{ missedSteers: ['Use metres'] }] },
    ]);
  });
});

test('a target is an id, a key, a number, last, a name or its prefix, and must be a descendant', async () => {
  const key = await app.external();
  const alpha = await app.stuck(key, { taskName: 'scan_alpha' });
  const beta = await app.stuck(key, { taskName: 'scan_beta' });
  const steer = (target: string) => app.control(key, target, 'steer', { message: 'a' });
  for (const target of [alpha.runId, alpha.childSessionKey, '2', 'scan_alpha', 'scan_a']) {
    expect((await app.ok(steer(target))).runId).toBe(alpha.runId);
  }
  expect((await app.ok(steer('last'))).runId).toBe(beta.runId);
  for (const { runId } of [alpha, beta]) await expectProblem(steer('scan'), 409, 'ambiguous_target', runId);
  for (const target of ['3', 'all', 'other', key, (await app.start('a')).runId]) {
    await expectProblem(steer(target), 404, 'not_found');
  }
  expect((await app.ok(app.control(key, 'all', 'stop'))).runIds).toHaveLength(2);
});

test('children of every size are listed together, newest first', async () => {
  const key = await app.external();
  // The second is large, but takes little room once Postgres has compressed it.
  const tasks = ['a', 'b'.repeat(20_000), randomBytes(10_000).toString('hex'), 'd'];
  for (const task of tasks) await app.ended((await app.spawn(key, task)).runId);
  expect((await app.children(key)).map(({ task }) => task)).toEqual(tasks.toReversed());
});

describe('a stop', () => {
  test('hangs up on the model, and siblings go on', async () => {
    const key = await app.external();
    const [stopped, sibling] = [await app.stuck(key), await app.stuck(key)];
    expect((await app.control(key, stopped.runId, 'stop')).status).toBe(202);
    await until('the hang-up', () => stopped.call.signal.aborted);
    expect(await app.inbox(key)).toMatchObject([{ results: [{ status: 'interrupted', result: null }] }]);
    expect((await app.run(sibling.runId)).status).toBe('running');
  });

  test('lets the tool in progress finish, and starts no other', async () => {
    const both = together(waitingCommand('gentle'), tool('write', { path: 'next.txt', content: 'x' }));
    const { key, runId } = await app.start(script({ text: 'So far.', ...both }).tag);
    await commandStarts(app, 'gentle');
    await app.ok(app.control(key, runId, 'stop'));
    expect(await app.run(runId)).toMatchObject({
      status: 'running',
      pending: 'stop',
      activity: { acceptingSteer: false },
    });
    letGo(app, 'gentle');
    expect(await app.ended(runId)).toMatchObject({ status: 'interrupted', partialResult: 'So far.', apiCalls: 1 });
    expect((await app.send('GET', `/v1/runs/${runId}/log`)).raw).toContain('<- exec ok: finished');
    expect(existsSync(join(app.workspace, 'next.txt'))).toBe(false);
  });

  test('with force kills the tool too', async () => {
    const { key, runId } = await app.start(script(waitingCommand('forced')).tag);
    await commandStarts(app, 'forced');
    await app.ok(app.control(key, runId, 'stop', { force: true }));
    await commandEnds(app, 'forced');
    expect((await app.run(runId)).status).toBe('interrupted');
  });
});

describe('a whole session', () => {
  async function busy(action: string) {
    const key = await app.hosted();
    const main = script(tool('sessions_spawn', { task: script(waitingCommand(action)).tag }), forever, 'Here.');
    await app.say(key, main.tag);
    await Promise.all([commandStarts(app, action), main.call(1)]);
    const { sessionId } = await app.get(`/v1/sessions/${key}`);
    expect((await app.ok(app.post(`/v1/sessions/${key}/${action}`))).stopped).toBe(2);
    await commandEnds(app, action);
    return { key, main, sessionId };
  }

  test('that is stopped wakes no model, and hears of it with the next message', async () => {
    const { key, main } = await busy('stop');
    expect(await app.get(`/v1/sessions/${key}`)).toMatchObject({ activeRunId: null, activeDescendants: 0 });
    expect((await app.turn(key, 'Hello')).result).toBe('Here.');
    expect(main.calls[2]!.all).toContain('Status: interrupted');
  });

  test('that is reset takes nothing old into its new transcript', async () => {
    const { key } = await busy('reset');
    const fresh = script();
    await app.turn(key, fresh.tag);
    expect(fresh.calls[0]!.body.messages.slice(1)).toEqual([{ role: 'user', content: fresh.tag }]);
    expect((await app.get(`/v1/sessions/${key}/history`)).messages).toHaveLength(2);
  });

  test('that is closed frees its key, and stays readable by id', async () => {
    const { key, sessionId } = await busy('close');
    await expectProblem(app.trySpawn(sessionId, {}), 409, 'session_closed');
    const again = await app.post('/v1/sessions', { name: key.split(':').at(-1) });
    expect([again.status, again.body.sessionKey, await app.children(key)]).toEqual([201, key, []]);
    expect((await app.get(`/v1/sessions/${sessionId}`)).closedAt).not.toBeNull();
  });
});

describe('a pause', () => {
  test('takes effect at the next boundary, frees the worker, and keeps a steer for the resume', async () => {
    const held = gate();
    const child = script(after(held, look()));
    const { key, runId } = await app.start(child.tag);
    await held.reached();
    await app.ok(app.control(key, runId, 'pause'));
    held.open();
    await app.reaches(runId, 'paused');
    await app.ok(app.control(key, runId, 'steer', { message: 'Use metres' }));
    expect((await app.run(runId)).status).toBe('paused');
    expect(JSON.stringify(await app.get('/v1/admin/workers'))).not.toContain(runId);
    await app.ok(app.control(key, runId, 'resume'));
    expect(await app.ended(runId)).toMatchObject({ status: 'completed', apiCalls: 2 });
    expect(child.calls[1]!.lastUser).toContain('Use metres');
  });

  test('of spawning refuses new children, from a model too, and lets the others finish', async () => {
    const held = gate();
    const { key, runId } = await app.start(script(after(held)).tag);
    await app.ok(app.send('PUT', '/v1/admin/spawning', { paused: true }));
    const main = script(tool('sessions_spawn', { task: 'a' }));
    await app.turn(await app.hosted(), main.tag);
    await expectProblem(app.delegate(key, { goal: 'a' }), 409, 'spawning_paused');
    held.open();
    expect([(await app.ended(runId)).status, await app.get('/v1/admin/spawning')]).toEqual([
      'completed',
      { paused: true },
    ]);
    await app.ok(app.send('PUT', '/v1/admin/spawning', { paused: false }));
    expect(main.calls[1]!.toolResults[0]).toContain('spawning_paused');
  });
});

describe('the readable log', () => {
  const mirrored = (path: string, last: string) =>
    until(`${last} in ${path}`, () => {
      const file = join(app.folder, 'data/live', path);
      const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
      return text.includes(last) && text;
    });

  test('can be followed to the end, and is mirrored to a file', async () => {
    const held = gate();
    const child = script({ ...look('Looking.'), thinking: 'Hm.' }, after(held, 'Two\nlines \u001b[2J'));
    const { delegationId, runIds, logs } = await app.ok(
      app.delegate(await app.external(), { tasks: [{ goal: 'a' }, { goal: child.tag }] }),
    );
    const following = await fetch(`${app.url}${logs[1]}?follow=true`, {
      headers: { authorization: `Bearer ${app.key}` },
    });
    await mirrored(`${delegationId}/task-1.log`, '<- read');
    held.open();
    const log = await following.text();
    expect(following.headers.get('content-type')).toContain('text/plain');
    expect(
      log
        .trimEnd()
        .split('\n')
        .map((line) => /^\d{4}-\S+Z (.*)/.exec(line)?.[1]),
    ).toEqual([
      `task: ${child.tag}`,
      expect.stringContaining('started'),
      'thinking: Hm.',
      'assistant: Looking.',
      '-> read({"path":"missing.txt"})',
      expect.stringContaining('<- read error'),
      'assistant: Two\\nlines \\u001b[2J',
      'status: completed',
    ]);
    expect(await mirrored(`${delegationId}/task-1.log`, 'status:')).toBe(log);
    const { tasks } = JSON.parse(await mirrored(`${delegationId}/manifest.json`, 'task-1.log'));
    expect(tasks).toMatchObject(runIds.map((runId: string) => ({ runId })));
  });

  test.each(['running', 'paused'])('has its last line in the mirror when a %s run is stopped', async (status) => {
    const held = gate();
    const { key, runId } = await app.start(script(after(held, look()), forever).tag);
    await held.reached();
    if (status === 'paused') await app.ok(app.control(key, runId, 'pause'));
    held.open();
    await mirrored(`${runId}/task-0.log`, status === 'paused' ? 'paused' : '<- read');
    await app.ok(app.control(key, runId, 'stop'));
    expect(await mirrored(`${runId}/task-0.log`, 'status:')).toBe((await app.send('GET', `/v1/runs/${runId}/log`)).raw);
  });
});

test("a background process's notice reaches the parent, naming the child, and the process ends with the run", async () => {
  const held = gate();
  const command = 'echo $$ > server.pid; echo listening; sleep 600';
  const child = script(tool('exec', { command, background: true, watch: ['listening'] }), after(held));
  const main = script('Hello.');
  const key = await app.hosted();
  await app.turn(key, main.tag);
  const { runId } = await app.spawn(key, child.tag, { label: 'Server' });
  expect((await main.call(1)).all).toMatch(
    new RegExp(`Started by subagent "Server" \\(run ${runId}\\).*listening`, 's'),
  );
  held.open();
  await commandEnds(app, 'server');
});
