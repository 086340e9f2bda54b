import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Command } from 'commander';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { forever, gate, tool } from '#test/model';
import { startOffshoot, type Offshoot } from '#test/offshoot';
import { runCli } from '#test/pods';
import { freePort } from '#test/processes';
import type { Json } from '#test/rest';
import { scratch } from '#test/scratch';
import { until } from '#test/until';
import { addClientCommands } from '../../apps/cli/src/client/commands.js';

const NOISY = 'red\x1b[31m \x1b]0;title\x07and\x9b \rplain';
const held = gate();
let server: Offshoot;

beforeAll(async () => {
  server = await startOffshoot({
    config: { approvals: { mode: 'ask' }, tools: { exec: { unsandboxed: true } } },
    async answer({ who, step, lastUser }) {
      if (who === 'broken') return { status: 400, error: 'no such luck' };
      if (who === 'stuck') return forever();
      if (who === 'asker') return step === 0 ? tool('exec', { command: 'rm -rf ./old' }) : { text: 'Left it' };
      if (who === 'noisy') return { text: NOISY };
      if (who === 'held') return step === 0 ? held.pass().then(() => tool('read', { path: 'x' })) : { text: lastUser };
      if (who !== 'boss') return { text: JSON.stringify({ who }) };
      if (step === 0) return tool('sessions_spawn', { task: '@ada', label: 'helper' });
      return { text: lastUser.includes('"who":"ada"') ? 'Ada is done' : 'NO_REPLY' };
    },
  });
});
afterAll(() => server.close());

function startAt({ api, key }: Offshoot, ...args: string[]) {
  const env = { OFFSHOOT_URL: api.url, OFFSHOOT_API_KEY: key };
  return promisify(execFile)(process.execPath, [resolve('bin/offshoot.js'), ...args], { env });
}

const start = (...args: string[]) => startAt(server, ...args);

function said({ child }: ReturnType<typeof start>, words: string, stream: 'stdout' | 'stderr' = 'stderr') {
  let output = '';
  child[stream]?.on('data', (text) => (output += text));
  return until(`the command to say "${words}"`, () => output.includes(words));
}

test('every command has --json and an example', () => {
  const program = new Command();
  addClientCommands(program);
  expect(program.commands.map((command) => command.name())).toContain('run');
  const leaves = program.commands.flatMap((command) => (command.commands.length > 0 ? command.commands : [command]));
  for (const command of leaves) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toContain('--json');
    expect(help).toContain(`\n  offshoot ${`${command.parent?.name()} ${command.name()}`.trim()}`);
  }
});

test('run pipes only the result, and no text of a model drives the terminal', async () => {
  const { code, stdout, stderr } = await server.cli('run', '@noisy \x1b[2J', '-s', 'noisy');
  expect([code, stdout]).toEqual([0, 'red and plain\n']);
  expect(stderr).toMatch(/ completed: @noisy\nStats: runtime /);

  const tree = await server.cli('ls', 'agent:main:noisy', '--json');
  const [{ runId, result }] = JSON.parse(tree.stdout).runs;
  expect(result).toBe(NOISY);
  const views = await Promise.all([server.cli('info', runId), server.cli('ls'), server.cli('replay', runId)]);
  for (const view of [tree, ...views]) {
    expect(view.stdout).toContain(runId);
    expect(view.stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  }
});

test('run checks the result against a schema file as an editor saves it', async () => {
  writeFileSync(join(server.folder, 'schema.json'), '\uFEFF{"type": "object",\r\n"required": ["who"]}\r\n');
  const { stdout } = await server.cli('run', '@ada', '--output-schema', 'schema.json', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ status: 'completed', output: { who: 'ada' } });
});

test('the exit code follows the status, and Ctrl-C stops the run', async () => {
  const failed = await server.cli('run', '@broken');
  expect(failed).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('no such luck') });

  const running = start('run', '@stuck');
  await said(running, 'running: @stuck');
  running.child.kill('SIGINT');
  await expect(running).rejects.toMatchObject({ code: 4, stderr: expect.stringContaining('ended interrupted') });
});

test('a detached run is paused, steered, resumed, followed and replayed', async () => {
  const runId = (await server.cli('run', '-d', '-s', 'work', '@held')).stdout.trim();
  const prefix = runId.slice(0, 8);
  const following = server.cli('logs', '-f', '--json', prefix);
  await held.reached();
  expect((await server.cli('pause', 'last', '-s', 'work')).stdout).toBe(`Pausing ${runId}\n`);
  held.open();
  await until('the pause', async () => (await server.cli('ls', '--status', 'paused')).stdout.includes(runId));
  expect((await server.cli('steer', prefix, 'turn left')).code).toBe(0);
  expect((await server.cli('resume', prefix, '-s', 'work')).code).toBe(0);

  const log = (await following).stdout.trim().split('\n');
  expect(log.join()).toContain('turn left');
  expect(JSON.parse(log.at(-1) ?? '')).toEqual({ at: expect.stringMatching(/Z$/), text: 'status: completed' });

  const events = (await server.cli('replay', prefix, '--json')).stdout.trim().split('\n');
  const { seq } = events.map((line) => JSON.parse(line)).find(({ type }) => type === 'run.paused');
  expect((await server.cli('replay', 'agent:main:work', '--at', String(seq))).stdout).toMatch(/‖ paused +@held.*\n$/);
});

test('stop takes a run id or a session key', async () => {
  const detach = async () => (await server.cli('run', '-d', '-s', 'doomed', '@stuck')).stdout.trim();
  const [first] = await Promise.all([detach(), detach()]);
  expect(JSON.parse((await server.cli('stop', first, '--force', '--json')).stdout).runIds).toEqual([first]);
  await server.cli('logs', '-f', first);
  expect((await server.cli('stop', 'agent:main:doomed')).stdout).toBe('Stopped 1 run(s) of agent:main:doomed\n');
});

test('a session goes by its name or its key, in every command', async () => {
  await server.cli('run', '@ada', '-s', 'twice');
  await server.cli('run', '@bob', '-s', 'agent:main:twice');
  const [tree, session, replayed, clash] = await Promise.all([
    server.cli('ls', 'twice'),
    server.cli('info', 'twice'),
    server.cli('replay', 'twice'),
    server.cli('chat', '-s', 'agent:main:twice', '-a', 'other'),
  ]);
  for (const { stdout } of [tree, replayed]) expect(stdout).toMatch(/completed +@ada.*\n.*completed +@bob.*\n$/);
  expect(session.stdout).toMatch(/^Session +agent:main:twice\n[^]*0 active of 2/);
  expect(clash).toMatchObject({ code: 1, stderr: expect.stringContaining('not a session of --agent other') });
});

test('a unique prefix will do for an id of any kind', async () => {
  const key = await server.session({ name: 'short' });
  const { sessionId } = await server.get(`/v1/sessions/${key}`);
  const batch = await server.ok(server.post(`/v1/sessions/${key}/delegate?wait=60`, { goal: '@broken' }));
  const { keyId } = await server.ok(server.post('/v1/admin/keys', { name: 'spare' }));
  const { fileId } = await server.upload('note.txt', 'Noted');
  const cut = (id: string) => id.slice(0, 11).toUpperCase();
  const [run, session, retried, file, revoked, exported, nothing] = await Promise.all([
    server.cli('info', cut(batch.runIds[0])),
    server.cli('info', cut(sessionId)),
    server.cli('retry', '--batch', cut(batch.delegationId)),
    server.cli('download', cut(fileId), '-o', '-'),
    server.cli('keys', 'revoke', cut(keyId)),
    server.cli('audit', 'export', '--session', cut(sessionId)),
    server.cli('logs', cut(fileId)),
  ]);
  expect(run.stdout).toMatch(new RegExp(`^Run +${batch.runIds[0]}`));
  expect(session.stdout).toMatch(/^Session +agent:main:short/);
  expect(retried.stderr).toContain('Retrying 1 task(s)');
  expect(file.stdout).toBe('Noted');
  expect(revoked.stdout).toBe('Revoked spare of tenant default\n');
  expect(exported.stdout).toContain('"sessionKey":"agent:main:short"');
  expect(nothing).toMatchObject({ code: 1, stderr: expect.stringContaining('No run has an id that starts with') });

  expect(await server.cli('erase', '--yes', sessionId.slice(0, 7))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('at least 8'),
  });
  await server.session({ name: sessionId.slice(0, 8) });
  expect((await server.cli('erase', '--yes', sessionId.slice(0, 8))).stdout).not.toContain('short');
});

test('download writes through a link that -o names, and only the content to /dev/stdout', async () => {
  const [target, link] = [join(server.folder, 'target.txt'), join(server.folder, 'link.txt')];
  writeFileSync(target, 'stored');
  const fileId = (await server.cli('upload', target)).stdout.trim();
  writeFileSync(target, '');
  symlinkSync(target, link);
  await server.cli('download', fileId, '-o', link);
  expect(readFileSync(target, 'utf8')).toBe('stored');
  expect(await server.cli('download', fileId, '-o', '/dev/stdout')).toMatchObject({ code: 0, stdout: 'stored' });
});

test('a download that breaks off leaves the target of a link as it was, and nothing beside it', async () => {
  const folder = scratch();
  const [target, link] = [join(folder, 'target.txt'), join(folder, 'link.txt')];
  writeFileSync(target, 'earlier');
  symlinkSync(target, link);
  const { fileId, sha256 } = await server.upload('long.txt', 'x'.repeat(700_000));
  const lastChunk = 'start = 512 * 1024 AND location = (SELECT location FROM blobs WHERE sha256 = $1)';
  await server.sql(`DELETE FROM blob_chunks WHERE ${lastChunk}`, [sha256]);
  expect(await server.cli('download', fileId, '-o', link)).toMatchObject({ code: 1, stdout: '' });
  expect(readFileSync(link, 'utf8')).toBe('earlier');
  expect([readlinkSync(link), readdirSync(folder).toSorted()]).toEqual([target, ['link.txt', 'target.txt']]);
});

test('a prefix of several ids is refused, with the choices', async () => {
  const twins = ['0', '1'].map((digit) => `abcdef12-0000-4000-8000-00000000000${digit}`);
  for (const id of twins) {
    await server.sql('update files set id = $1 where id = $2', [id, (await server.upload('twin.txt', id)).fileId]);
  }
  const { code, stderr } = await server.cli('download', 'abcdef12');
  expect([code, stderr]).toEqual([1, expect.stringContaining(twins.map((id) => `  ${id}  file`).join('\n'))]);
});

test('an unknown --model fails before anything starts, and names the models', async () => {
  const key = await server.session({ name: 'picky' });
  const refusals = await Promise.all([
    server.cli('run', '@ada', '-s', 'picky', '--model', 'scripted/huge'),
    server.cli('schedule', 'picky', 'daily', '@ada', '--cron', '0 0 * * *', '--model', 'huge'),
  ]);
  const named = expect.stringContaining('there are: offline/scripted, ollama/*, scripted/large, scripted/small');
  for (const refusal of refusals) expect(refusal).toMatchObject({ code: 1, stdout: '', stderr: named });
  expect(await server.events(key)).toHaveLength(1);
  expect(JSON.parse((await server.cli('run', '@ada', '-m', 'LARGE', '--json')).stdout).model).toBe('scripted/large');
  expect((await server.spawn(key, '@ada', { model: 'huge' })).warnings).toEqual([expect.stringContaining('unknown')]);
});

test('a refused run closes the session that it made, and none that was named', async () => {
  await server.session({ name: 'kept', kind: 'external' });
  const open = async () =>
    (await server.get('/v1/sessions?limit=100')).sessions.map(({ sessionKey }: Json) => sessionKey);
  const before = await open();
  const refusals = await Promise.all([
    server.cli('schedule', 'unknown', 'daily', '@ada', '--cron', '0 0 * * *', '--model', 'huge'),
    server.cli('run', '@ada', '--thinking', 'hard'),
    server.cli('run', '@ada', '--thinking', 'hard', '-s', 'kept'),
  ]);
  expect(await open()).toEqual(before);
  for (const refusal of refusals)
    expect(refusal).toMatchObject({ code: 1, stderr: expect.stringMatching(/^offshoot:/) });
});

test('schedule takes the name of a closed session for free', async () => {
  await server.ok(server.post(`/v1/sessions/${await server.session({ name: 'reused' })}/close`));
  const scheduled = await server.cli('schedule', 'reused', 'once', '@ada', '--at', '2099-01-01T09:00:00');
  expect(scheduled).toMatchObject({ code: 0, stderr: expect.stringContaining('Created') });
});

test('watch shows what there is, follows what comes, and ends when the session closes', async () => {
  const key = await server.session({ name: 'watched', kind: 'hosted' });
  const stuck = await server.spawn(key, '@stuck', { announce: false });
  const watching = start('watch', 'watched');
  await said(watching, `${stuck.runId} running: @stuck`, 'stdout');
  await server.control(key, stuck.runId, 'stop', { force: true });
  await server.ended(stuck.runId);
  const replied = said(watching, 'Ada is done', 'stdout');
  await server.say(key, '@boss');
  await replied;
  await server.post(`/v1/sessions/${key}/close`);
  expect((await watching).stdout).toMatch(new RegExp(`${stuck.runId} interrupted[^]*completed: helper\\n`));
});

test('watch --until-idle follows one run, without its siblings, to its last event', async () => {
  const key = await server.session({ name: 'siblings' });
  const [{ runId }] = await Promise.all([server.spawn(key, '@stuck'), server.spawn(key, '@stuck')]);
  const watching = start('watch', runId.slice(0, 8), '--until-idle', '--json');
  await said(watching, 'Watching');
  await server.control(key, 'all', 'stop', { force: true });
  const events = (await watching).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events).toContainEqual(expect.objectContaining({ type: 'run.completed', runId }));
  expect(events.filter((event) => event.runId !== null && event.runId !== runId)).toEqual([]);
});

test('run says where to approve the command that it waits for', async () => {
  const running = start('run', '@asker');
  await said(running, `${server.url}/#/approvals for: rm -rf ./old`);
  const [{ id }] = (await server.get('/v1/approvals')).approvals;
  await server.post(`/v1/approvals/${id}`, { approve: false });
  expect((await running).stdout).toBe('Left it\n');
});

test('run and chat say why they wait for a model that is down', async () => {
  let isDown = true;
  const troubled = await startOffshoot({
    answer: () => (isDown ? { status: 503, error: 'Overloaded' } : { text: 'Back' }),
  });
  const [running, chatting] = [startAt(troubled, 'run', 'A task'), startAt(troubled, 'chat')];
  chatting.child.stdin?.end('Hello\n');
  const why = 'Waiting for the model: scripted/small: HTTP 503: Overloaded';
  await Promise.all([said(running, why), said(chatting, why)]);
  isDown = false;
  expect([(await running).stdout, (await chatting).stdout]).toEqual(['Back\n', 'Back\n']);
});

test('a piped chat waits for the sub-agents and the reply that they lead to', async () => {
  const chatting = start('chat');
  chatting.child.stdin?.end('@boss\r\n\r\n/subagents list\r\n');
  const { stdout, stderr } = await chatting;
  expect(stdout).toMatch(/^Ada is done\n[^]*helper/);
  expect(stderr).toBe('↳ started: helper\n↳ completed: helper\n');
});

test('chat says that a conversation which exists keeps its model', async () => {
  await server.session({ name: 'settled', kind: 'hosted' });
  const chatting = start('chat', '-s', 'settled', '-m', 'scripted/large');
  chatting.child.stdin?.end();
  expect((await chatting).stderr).toContain('keeps its own model');
});

test('the key comes from the data folder, and what is missing is named', async () => {
  const cwd = scratch();
  const ls = (OFFSHOOT_URL: string) => runCli(['ls', '--json'], { cwd, env: { OFFSHOOT_URL, OFFSHOOT_DATA_DIR: '.' } });
  const advice = (pattern: RegExp) => ({ code: 1, stderr: expect.stringMatching(pattern) });
  expect(await ls(server.api.url)).toMatchObject(advice(/No API key[^]*offshoot serve/));
  writeFileSync(join(cwd, 'api-key'), 'stale');
  expect(await ls(server.api.url)).toMatchObject(advice(/api-key was refused/));
  writeFileSync(join(cwd, 'api-key'), `\uFEFF${server.key}\r\n`);
  expect((await ls(server.api.url)).code).toBe(0);
  expect(await ls(`http://127.0.0.1:${await freePort()}`)).toMatchObject(advice(/ECONNREFUSED[^]*offshoot serve/));
});
