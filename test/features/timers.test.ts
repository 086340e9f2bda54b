// These wait for the product's own clocks, so the tests of a suite wait side by side.
import { describe, expect, test } from 'vitest';
import { forever, gate, tool } from '#test/model';
import { PROVIDER_KEY } from '#test/offshoot';
import { until } from '#test/until';
import { after, callerTool, expectProblem, look, scriptedHarness, script, stage } from './stage.js';
import { commandEnds, letGo, waitingCommand } from '#test/waitingCommand';

describe.concurrent('a timeout', () => {
  const app = stage({ subagents: { runTimeoutSeconds: 4.5, maxSpawnDepth: 2 } });

  test('before any reply stores a diagnosis, without the key', async () => {
    const [{ text, results }] = await app.inbox((await app.start(script(forever).tag)).key, 1);
    const [{ status, timeout, archivedAt }] = results;
    expect([status, archivedAt]).toEqual(['timed_out', null]);
    expect(timeout).toMatchObject({ seconds: 4.5, phase: 'before_first_llm_call' });
    expect(timeout.diagnosis).toMatch(/scripted\/small.*credential (?!none)/);
    expect(timeout.diagnosis).not.toContain(PROVIDER_KEY);
    expect(text).toContain('Status: timed out');
  });

  test('kills what the run started, and keeps its last text', async () => {
    expect(await app.finish(script({ text: 'So far.', ...waitingCommand('late') }).tag)).toMatchObject({
      status: 'timed_out',
      partialResult: 'So far.',
      timeout: { phase: 'after_llm_calls', diagnosis: null },
    });
    await commandEnds(app, 'late');
  });

  test('ends an orchestrator that is waiting, and cancels its child', async () => {
    const top = await app.finish(script(tool('delegate_task', { goal: script(forever).tag })).tag);
    expect(top.status).toBe('timed_out');
    expect(await app.children(top.sessionKey)).toMatchObject([{ endedAt: expect.any(String) }]);
  });

  test('counts neither a pause nor the time in the queue', async () => {
    const held = gate();
    const key = await app.external({ fanOut: { concurrency: 1 } });
    const paused = await app.spawn(key, script(after(held, look())).tag);
    const queued = await app.spawn(key, 'a');
    await held.reached();
    await app.ok(app.control(key, paused.runId, 'pause'));
    held.open();
    expect((await app.finish(script(forever).tag)).status).toBe('timed_out');
    await app.ok(app.control(key, paused.runId, 'resume'));
    for (const { runId } of [paused, queued]) expect((await app.ended(runId)).status).toBe('completed');
  });
});

describe.concurrent('quiet', () => {
  const app = stage({
    subagents: {
      maxConcurrent: 20,
      stall: { idleSeconds: 2.5, toolSeconds: 3, graceSeconds: 4 },
      archiveAfterMinutes: 0.02,
      toolCallTimeoutSeconds: 1,
      approvalTimeoutSeconds: 1,
    },
    config: {
      approvals: { mode: 'ask', require: ['echo publish'] },
      acp: { enabled: true, agents: { scripted: scriptedHarness } },
    },
  });

  test('in a tool shows as stalling, and a run that winds up is interrupted', async () => {
    const { runId } = await app.start(script(waitingCommand('slow')).tag);
    await until('the stall', async () => (await app.run(runId)).activity.stalling);
    letGo(app, 'slow');
    expect(await app.ended(runId)).toMatchObject({
      status: 'interrupted',
      stall: { phase: 'in_tool', thresholdSeconds: 3, graceSeconds: 4 },
    });
  });

  test('past the grace is forced, and the run is stalled', async () => {
    const run = await app.finish(script({ text: 'So far.', ...waitingCommand('hung') }).tag);
    expect(run).toMatchObject({ status: 'stalled', partialResult: 'So far.', stall: { phase: 'in_tool' } });
    await commandEnds(app, 'hung');
  });

  test('outside a tool has the phase idle', async () => {
    const run = await app.finish('@wait', { runtime: 'acp', agentId: 'scripted' });
    expect(run).toMatchObject({ status: 'interrupted', stall: { phase: 'idle', thresholdSeconds: 2.5 } });
  });

  test('from a provider is no stall', async () => {
    const { runId } = await app.stuck(await app.external());
    await app.finish(script(waitingCommand('clock')).tag);
    expect(await app.run(runId)).toMatchObject({ status: 'running', stall: null });
  });

  test("from the caller ends a tool call's wait, and a late answer is refused", async () => {
    const child = script(tool(callerTool.name, { id: 1 }));
    const key = await app.external({ tools: [callerTool] });
    await app.ended((await app.spawn(key, child.tag)).runId);
    expect(child.calls[1]!.toolResults[0]).toContain('nobody answered in time');
    const { data } = (await app.events(key)).find(({ type }) => type === 'tool_call.requested');
    await expectProblem(app.post(`/v1/tool-calls/${data.toolCallId}/result`, { output: 1 }), 409, 'already_resolved');
  });

  test('from an approver is a denial, and a late grant is refused', async () => {
    const child = script(tool('exec', { command: 'echo publish' }));
    const { requesterKey } = await app.finish(child.tag);
    expect(child.calls[1]!.toolResults[0]).toContain('denied');
    const { data } = (await app.events(requesterKey)).find(({ type }) => type === 'approval.requested');
    await expectProblem(app.post(`/v1/approvals/${data.approvalId}`, { approve: true }), 409, 'already_resolved');
  });

  test('after its end archives a child, which leaves the lists and stays readable', async () => {
    const { runId, sessionKey, requesterKey, transcriptUrl } = await app.finish('a');
    await until('the archiving', async () => (await app.run(runId)).archivedAt);
    const listed = async (query = '') => (await app.get(`/v1/runs?requesterKey=${requesterKey}${query}`)).runs.length;
    expect([await app.children(requesterKey), await listed(), await listed('&includeArchived=true')]).toEqual([
      [],
      0,
      1,
    ]);
    expect((await app.get(`/v1/sessions/${sessionKey}`)).transcriptName).toMatch(/\.jsonl\.deleted\.\d{4}-/);
    expect((await app.send('GET', transcriptUrl)).raw).toContain('"done"');
    await expectProblem(app.post(`/v1/sessions/${sessionKey}/messages`, { text: 'a' }), 409, 'session_archived');
  });
});
