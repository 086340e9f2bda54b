import { expect, onTestFinished, test, vi } from 'vitest';
import { runScript, type ScriptOptions } from '#tools/code/runScript';

const run = (code: string, options: Partial<ScriptOptions> = {}) =>
  runScript(code, {
    tools: ['read', 'broken'],
    callTool: (name, input) =>
      Promise.resolve({ text: `${name} ${JSON.stringify(input)}`, isError: name === 'broken' }),
    signal: new AbortController().signal,
    onProgress() {},
    ...options,
  });

test('returns only what is printed, and has nothing of Node', async () => {
  const result = await run('console.log("é", 1n, { a: new Set([1]) }, null, typeof process, typeof require); return 5');
  expect(result).toEqual({ text: 'é 1 {"a":[1]} null undefined undefined', isError: false });
});

test('a tool gives its text, or throws it', async () => {
  const { text } = await run(`
    console.log(await Promise.all([tools.read({ path: 1 }), tools.read()]));
    try { await tools.broken({}) } catch (error) { console.log(error.message) }`);
  expect(text).toBe(`${JSON.stringify(['read {"path":1}', 'read {}'])}\nbroken {}`);
});

test.each(['tools.broken({})', 'async function main() { await tools.broken({}) }\nmain()'])(
  'a failed call is not lost for want of an await: %s',
  async (code) => {
    expect((await run(code)).text).toBe('[A call failed in code that was not awaited: broken {}]');
  },
);

test('a failed call that the script has dealt with is not reported', async () => {
  expect((await run('tools.broken({}).catch(() => console.log("caught"))')).text).toBe('caught');
  expect((await run('tools.broken({}).catch(() => tools.read()).then(console.log)')).text).toBe('read {}');
  expect((await run('Promise.allSettled([tools.broken({}), tools.read()]).then(() => console.log("both"))')).text).toBe(
    'both',
  );
  expect((await run('console.log("in"); await tools.broken({}).catch(() => {})')).text).toBe('in');
});

test('text survives a U+0000 in both directions', async () => {
  const callTool = () => Promise.resolve({ text: 'a\0b', isError: false });
  expect((await run('console.log(await tools.read())', { callTool })).text).toBe('a\0b');
});

test.each([
  ['console.log("before");\nnull.x', /^before\nThe script failed: TypeError.*\(line 2\)$/],
  ['\nlet = = 1', /SyntaxError.*line 2/],
  ['await tools.delegate_task({})', /not available. Scripts can call: read, broken/],
  ['await import("node:fs")', /could not load module/],
  ['await new Promise(() => {})', /nothing will resolve/],
  ['const f = () => f() + 1; f()', /stack/],
  ['const all = []; for (;;) all.push(new Uint8Array(1e6))', /out of memory/],
  ['const all = []; for (;;) all.push({ text: "x".repeat(1000) })', /out of memory/],
  ['await tools.read("x".repeat(3e6))', /input may be/],
])('fails clearly: %s', async (code, cause) => {
  expect(await run(code)).toEqual({ text: expect.stringMatching(cause) as string, isError: true });
});

test('allows 50 tool calls', async () => {
  const callTool = vi.fn(() => Promise.resolve({ text: '', isError: false }));
  expect((await run('for (;;) await tools.read({})', { callTool })).text).toMatch(/may make 50 tool calls/);
  expect(callTool).toHaveBeenCalledTimes(50);
});

test('cuts output at 50 KB, between characters', async () => {
  const { text } = await run('for (let n = 0; n < 100; n++) console.log("語".repeat(20000))');
  expect(text).toMatch(/^語{16666}\n\[output cut at 50000 bytes\]$/);
});

test('an endless loop leaves this thread free to stop it', async () => {
  const stop = new AbortController();
  const result = await run('console.log("in"); for (;;);', { signal: stop.signal, onProgress: () => stop.abort() });
  expect(result).toEqual({ text: 'in\nThe script was stopped.', isError: true });
});

test('the timeout also aborts the call in progress', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const callTool = vi.fn<ScriptOptions['callTool']>(() => new Promise(() => vi.advanceTimersByTime(300_000)));
  expect((await run('await Promise.all([tools.read(), tools.read()])', { callTool })).text).toMatch(/after 300 s/);
  expect(callTool.mock.calls.map(([, , signal]) => signal.aborted)).toEqual([true]);
});
