import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { HarnessOptions } from '#runtime/acp/harness';
import { openHarness } from '#runtime/acp/openHarness';
import { isRunning, scratchFolder } from '../../tools/test/support/peers.js';

const file = join(import.meta.dirname, '../../../test/support/scriptedHarness.mjs');
const scripted = (...flags: string[]) => ({ command: process.execPath, args: [file, ...flags], env: { OWN: 'yes' } });

async function open(options: Partial<HarnessOptions> = {}) {
  const updates: string[] = [];
  const harness = await openHarness({
    command: scripted(),
    passEnv: [],
    folder: scratchFolder(),
    model: null,
    resumeSessionId: null,
    signal: new AbortController().signal,
    redact: (text) => text,
    onUpdate: ({ kind, text }) => updates.push(`${kind}: ${text}`),
    onProgress() {},
    askPermission: () => Promise.resolve(false),
    ...options,
  });
  onTestFinished(() => harness.close());
  const say = (text: string, cancel = new AbortController().signal) => harness.prompt(text, cancel);
  const whoami = async () => JSON.parse((await say('@whoami')).text) as { pids: number[]; env: object };
  return { harness, updates, say, whoami };
}

function fakeTimers() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('reports whole blocks, and answers with the last message', async () => {
  const { say, updates } = await open();
  const tokens = { input: 130, output: 20, cacheRead: 30, cacheWrite: 0 };
  expect(await say('@work')).toEqual({ text: 'Harness done.', stopReason: 'end_turn', tokens });
  expect(updates.splice(0)).toEqual([
    'thinking: Let me think.',
    'plan: [pending] Read',
    'text: I will read it.',
    'tool: Read {"path":"a"}',
    'tool_result: Read: completed\ncontents',
    'text: Harness done.',
  ]);
  expect((await say('@long')).text).toHaveLength(49_999);
  expect(updates.map((update) => update.length - 'text: '.length)).toEqual([16_000, 16_000, 16_000, 2000]);
  await expect(say('@fail')).rejects.toThrow(/failed: .*no credit left/);
});

test('thinking counts as output', async () => {
  const { say } = await open();
  expect((await say('@ponder')).tokens).toMatchObject({ input: 130, output: 70 });
});

test('permission is asked with the command, and granted once only', async () => {
  const askPermission = vi.fn<HarnessOptions['askPermission']>();
  const { say } = await open({ askPermission });
  askPermission.mockResolvedValueOnce(true).mockResolvedValueOnce(false).mockRejectedValueOnce(new Error('away'));
  for (const answer of ['allow', 'reject', 'reject'])
    expect((await say('@ask(ls -l)')).text).toBe(`permission: ${answer}`);
  expect(askPermission).toHaveBeenCalledWith({ title: 'Run', kind: 'execute', command: 'ls -l' }, true);

  const cancel = new AbortController();
  askPermission.mockImplementation(() => new Promise(() => cancel.abort()));
  expect((await say('@ask(ls)', cancel.signal)).text).toBe('permission: cancelled');
});

test('resumes without repeating history, sets the model and passes no secrets', async () => {
  vi.stubEnv('OPENAI_API_KEY', 'sk-of-the-worker');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { whoami, updates } = await open({ resumeSessionId: 'earlier', model: 'vendor/large' });
  const seen = await whoami();
  expect(seen).toMatchObject({ sessionId: 'earlier', model: 'large', env: { OWN: 'yes' } });
  expect(seen.env).not.toHaveProperty('OPENAI_API_KEY');
  expect(updates.join()).not.toContain('Replayed');
  expect((await open({ model: 'other' })).harness.warnings).toEqual([expect.stringContaining('offers small, large')]);
});

test('a cancel ends the turn, by force when it is ignored', async () => {
  let onChunk = () => {};
  const { say } = await open({ onProgress: () => onChunk() });
  fakeTimers();
  for (const [word, wait] of [
    ['@wait', 0],
    ['@hang', 30_000],
  ] as const) {
    const cancel = new AbortController();
    onChunk = () => queueMicrotask(() => (cancel.abort(), void vi.advanceTimersByTime(wait)));
    expect(await say(word, cancel.signal)).toMatchObject({ text: 'Waiting.', stopReason: 'cancelled' });
  }
  await expect(say('more')).rejects.toThrow(/ignored a cancel/);
});

test.each([
  ['@exit', /exited with code 3.*the harness broke/s],
  ['@garbage', /does not speak ACP.*"not a message"/],
  ['@flood', /broke the connection.*limit/],
  ['@hang', /was stopped/],
])('%s rejects with the cause and leaves no process', async (word, cause) => {
  const stop = new AbortController();
  const { say, whoami } = await open({ signal: stop.signal });
  const { pids } = await whoami();
  const reply = say(word);
  if (word === '@hang') stop.abort();
  await expect(reply).rejects.toThrow(cause);
  await expect.poll(() => pids.filter(isRunning), { timeout: 60_000 }).toEqual([]);
});

test('a harness that cannot start says why', async () => {
  await expect(open({ command: { command: 'no-such-harness', args: [], env: {} } })).rejects.toThrow(
    /could not start.*ENOENT/,
  );
  await expect(open({ command: scripted('--no-resume'), resumeSessionId: 'x' })).rejects.toThrow(/cannot resume/);
  fakeTimers();
  const opening = open({ command: scripted('--hang') });
  await vi.dynamicImportSettled();
  vi.advanceTimersByTime(60_000);
  await expect(opening).rejects.toThrow(/did not open a session within 60 s/);
});
