import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { KNOWN_TOOL_NAMES } from '#domain/tools/toolNames';
import { builtinTools } from '../src/builtinTools.js';
import { openToolbox, sessionIdIn } from './support/toolbox.js';

test('the catalog is cached, and only tools without side effects may run again', async () => {
  const { host, toolbox } = openToolbox();
  const { tools } = await host.catalog();
  expect((await host.catalog()).tools).toBe(tools);
  expect(tools.filter(({ name }) => toolbox.isReadOnly(name)).map(({ name }) => name)).toEqual([
    'read',
    'search_files',
    'attach_file',
    'web_fetch',
  ]);
  expect(tools.find(({ name }) => name === 'process')?.inputSchema).toMatchObject({
    type: 'object',
    required: ['action'],
  });
});

test('every built-in tool is in a group, so that profiles and deny lists reach it', () => {
  expect(KNOWN_TOOL_NAMES).toEqual(expect.arrayContaining([...builtinTools.keys()]));
});

test.each([
  ['read', { path: {} }, 'path'],
  ['read', null, 'expected object'],
  ['exec', { command: 'echo \0 two' }, 'U+0000'],
  ['process', { action: 'poll', sessionId: 'other' }, 'sessionId must name'],
  ['constructor', {}, 'constructor'],
])('%s with %j is an error result', async (name, input, cause) => {
  expect(await openToolbox().call(name, input)).toMatchObject({ isError: true, text: expect.stringContaining(cause) });
});

test('the guard sees a command whatever else the model sent with it', async () => {
  const { toolbox } = openToolbox({ tools: { approvals: { require: ['echo *'], deny: [] } } });
  expect(await toolbox.screen('exec', { command: 'echo a', timeout: null, extra: 1 })).toMatchObject({
    kind: 'dangerous',
  });
  expect(await toolbox.screen('read', { path: 'echo a' })).toEqual({ kind: 'allowed' });
});

test('nothing starts after an abort or a close', async () => {
  const { toolbox, call, exec, folder } = openToolbox();
  expect((await call('exec', { command: '> a' }, AbortSignal.abort())).isError).toBe(true);
  await toolbox.close();
  expect((await exec('> b')).isError).toBe(true);
  expect(fs.readdirSync(folder)).toEqual([]);
});

describe('the terminal', () => {
  test('workdir is for one command, and no command runs in a folder that it did not expect', async () => {
    const { exec, folder } = openToolbox();
    await exec('mkdir a b; cd a');
    expect(await exec('pwd', { workdir: 'b' })).toMatchObject({
      text: join(folder, 'b'),
      terminal: { cwd: join(folder, 'a') },
    });
    expect((await exec('> made', { workdir: 'none' })).text).toContain('workdir cannot be entered');
    fs.rmdirSync(join(folder, 'a'));
    expect(await exec('> made')).toMatchObject({ isError: true, terminal: { cwd: folder } });
    expect(fs.readdirSync(folder)).toEqual(['b']);
  });

  test('shell options and signals of a command do not disturb it', async () => {
    const { exec } = openToolbox();
    expect((await exec('set -eux; IFS=,; export A=1')).text).toBe('+++ IFS=,\n+++ export A=1\n+++ A=1');
    expect(await exec('set -e; export B=2; false; echo no')).toMatchObject({
      text: '(no output)\n[exit code 1]',
      terminal: { env: { A: '1', B: '2' } },
    });
    expect((await exec('kill $$')).text).toContain('exit code 143');
    expect((await exec('exec echo replaced')).text).toBe('replaced');
    expect((await exec(`echo ${"'é'".repeat(33_000)} | wc -c`)).text).toBe('66001');
  });

  test('a variable too large to record is named, and the others are kept', async () => {
    const result = await openToolbox().exec('export BIG=$(printf %040000d 1) SMALL=1');
    expect(result.text).toContain('later commands: BIG');
    expect(result.terminal?.env).toEqual({ SMALL: '1' });
  });

  test('long output keeps its beginning and its very end', async () => {
    expect((await openToolbox().exec('seq 200000')).text).toMatch(/^1\n2\n[^]*left out[^]*\n200000$/);
  });

  test('poll gives what is new, log everything, and a wait may run out', async () => {
    const { exec, call } = openToolbox();
    const sessionId = sessionIdIn(await exec('cat', { background: true }));
    const act = async (action: string, rest = {}) => (await call('process', { action, sessionId, ...rest })).text;
    expect(await act('wait', { timeout: 0.01 })).toBe('(no output)\n[running]');
    await act('write', { data: 'a\n', eof: true });
    await act('wait');
    expect([await act('poll'), await act('log')]).toEqual(['(no output)\n[exit code 0]', 'a\n[exit code 0]']);
    expect(await act('list')).toBe(`${sessionId} (exit code 0): cat`);
  });

  test('the number of running commands is limited', async () => {
    const { exec } = openToolbox();
    for (let count = 0; count < 16; count += 1) await exec('cat', { background: true });
    expect((await exec('true')).text).toContain('16 commands are already running');
  });
});

describe('execute_code', () => {
  test("reports the files and the terminal that the script's calls changed", async () => {
    const code = `
      await tools.write({ path: 'sub/a', content: 'text' });
      console.log(await tools.exec({ command: 'cd sub; cat a' }));`;
    const { call, folder } = openToolbox();
    expect(await call('execute_code', { code })).toMatchObject({
      text: 'text',
      filesTouched: ['sub/a'],
      terminal: { cwd: join(folder, 'sub') },
    });
  });

  test('reads a file whole, so that writing it back loses nothing', async () => {
    const { call, folder } = openToolbox();
    fs.writeFileSync(join(folder, 'a'), 'line\r\n'.repeat(30_000));
    await call('execute_code', {
      code: `await tools.write({ path: 'a', content: (await tools.read({ path: 'a' })).replaceAll('line\\n', 'LINE\\n') })`,
    });
    expect(fs.readFileSync(join(folder, 'a'), 'utf8')).toBe('LINE\r\n'.repeat(30_000));
  });

  test('has only the offered file, terminal and web tools', async () => {
    const { call } = openToolbox({ offered: ['read', 'execute_code', 'delegate_task'] });
    expect((await call('execute_code', { code: 'console.log(Object.keys(tools).join())' })).text).toBe('read');
  });

  test.each([
    [false, 'echo asked', 'denied'],
    [true, 'echo asked', 'ran: asked'],
    [true, 'echo never', 'denied'],
  ])('with scriptsMayRunDangerous %s, %s', async (scriptsMayRunDangerous, command, expected) => {
    const approvals = { require: ['echo asked'], deny: ['echo never'] };
    const code = `console.log('ran:', await tools.exec({ command: '${command}' }))`;
    expect(
      (await openToolbox({ scriptsMayRunDangerous, tools: { approvals } }).call('execute_code', { code })).text,
    ).toContain(expected);
  });
});

test('a write to a command whose input was closed is refused', async () => {
  const { call, exec } = openToolbox();
  const sessionId = sessionIdIn(await exec('sleep 300', { background: true }));
  await call('process', { action: 'write', sessionId, eof: true });
  expect((await call('process', { action: 'write', sessionId, data: 'late' })).text).toContain('input is closed');
});
