import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { HOSTED_BACKENDS, REAL_ENGINES, usesRealServices } from '#test/containerImages';
import { needs } from '#test/programs';
import { canMount, smallDisk } from '#test/smallDisk';
import { startSshd } from '#test/sshd';
import { runShellScript } from '#workspaces/backends/runShellScript';
import { streamFile } from '#workspaces/files/files';
import { quote } from '#workspaces/terminal/quote';
import { CONTAINER, eventually, openToolbox, SECRET, sessionIdIn, type Setup } from './support/toolbox.js';

/** Three processes that each hold a lock while they live: a plain one, a daemon, and one that ignores SIGTERM. */
const HOLDERS = `
  hold() { flock -s held sh -c "touch $1; exec sleep 300"; }; export -f hold
  hold a & setsid bash -c 'hold b' >/dev/null 2>&1 & (trap '' TERM; hold c) &
  until [ -e a -a -e b -a -e c ]; do sleep 0.02; done; touch ready`;
const HOLDING = 'until [ -e ready ]; do sleep 0.02; done; ! flock -n held true';
const RELEASED = 'flock held true';

const BACKENDS = [
  ['local', 'bash'],
  ['bubblewrap', 'bwrap'],
  ['ssh', 'sshd'],
  ...[...REAL_ENGINES, ...HOSTED_BACKENDS].map((backend) => [backend, 'setsid'] as const),
] as const;

describe.each(BACKENDS)('the %s backend', (backend, program) => {
  describe.runIf(needs(program) && needs('flock'))('keeps the contract', () => {
    let sshd: Awaited<ReturnType<typeof startSshd>> | undefined;
    beforeAll(async () => {
      if (backend === 'ssh') sshd = await startSshd();
    });
    afterAll(() => sshd?.stop());
    const isHosted = HOSTED_BACKENDS.some((name) => name === backend);

    async function open(setup: Setup = {}) {
      const opened = openToolbox({ ...setup, backend, tools: { ssh: sshd?.ssh ?? null, ...setup.tools } });
      const { host, options, folder } = opened;
      if (isHosted) expect(await host.prepareFolder(options, true)).toEqual({ is: 'ready' });
      /** Arranges or inspects the folder: from outside the backend, where there is another way to it. */
      async function sh(script: string): Promise<string> {
        const workspace = host.openWorkspace(isHosted ? options : { ...options, backend: 'local' });
        const result = await runShellScript(workspace.startShell, `set -e; cd ${quote(folder)}; ${script}`);
        await workspace.close?.();
        expect(result.ok, `${script}: ${result.errorText}`).toBe(true);
        return result.output.toString();
      }
      return { ...opened, sh };
    }

    test('it works here, and finds and makes folders', async () => {
      const { host, base, options } = await open();
      expect(await host.backendProblem(options)).toBeNull();
      const deep = { ...options, folder: join(base, 'a/b') };
      expect(await host.prepareFolder(deep, false)).toEqual({ is: 'missing' });
      expect(await host.prepareFolder(deep, true)).toEqual({ is: 'ready' });
      expect(await host.prepareFolder(deep, false)).toEqual({ is: 'ready' });
    });

    test('a file past the limit of the file tools streams in and out, and a broken stream leaves nothing', async () => {
      const { host, options, sh } = await open();
      const workspace = host.openWorkspace(options);
      onTestFinished(() => workspace.close?.());
      const { files } = workspace;
      const { signal } = new AbortController();
      const parts = Array.from({ length: 11 }, () => randomBytes(2 ** 20));
      const size = 11 * 2 ** 20;
      await files.write('in/big', { size, bytes: Readable.from(parts) }, signal);
      expect((await buffer(streamFile(files, 'in/big', signal))).equals(Buffer.concat(parts))).toBe(true);

      const broken = Readable.from(parts).map((part: Buffer) =>
        part === parts[3] ? Promise.reject(new Error('store away')) : part,
      );
      await expect(files.write('in/half', { size, bytes: broken }, signal)).rejects.toThrow(/store away/);
      expect(await sh('ls -A in')).toBe('big\n');
    });

    test('a command gives its output, errors and status, and reads no input', async () => {
      const { exec } = await open();
      const result = await exec(`cat; echo "it's é"; echo two >&2; echo three > /dev/stderr; exit 3`);
      expect(result).toMatchObject({ text: "it's é\ntwo\nthree\n[exit code 3]", isError: true });
    });

    test('the folder and variables carry over, to another worker too', async () => {
      const { exec, folder, options } = await open();
      await exec(`mkdir sub && cd sub && export A=$'x\\n"y' B=1; exit 0`);
      const { terminal } = await exec(`trap 'echo bye' EXIT; unset B; set -a; C=3`);
      expect(terminal).toEqual({ cwd: join(folder, 'sub'), env: { A: 'x\n"y', B: null, C: '3' }, background: [] });
      const moved = await open({
        folder,
        owner: options.owner,
        terminal: terminal && { ...terminal, background: ['npm start'] },
      });
      const { text } = await moved.exec('echo "${PWD##*/} $A ${B-unset} $C"');
      expect(text).toBe('sub x\n"y unset 3\n[ended when this run left its last worker: "npm start"]');
    });

    test('commands get only the variables that are passed on, and results hold no secret', async () => {
      vi.stubEnv('PROVIDER_KEY', 'from-the-server');
      vi.stubEnv('WANTED', 'passed-on');
      onTestFinished(() => void vi.unstubAllEnvs());
      const result = await (await open({ tools: { passEnv: ['WANTED'] } })).exec(`export LEAK=${SECRET}; env`);
      expect(result.text).toContain('WANTED=passed-on');
      expect(result.text).toContain('LEAK=[redacted]');
      expect(result.text).not.toContain('from-the-server');
      expect(result.terminal?.env).toEqual({});
    });

    // The fakes would spend most of the suite's time on encoding it.
    test.runIf(!isHosted || usesRealServices)(
      'a command that prints 1 GB is ended, and little of it is kept',
      async () => {
        const { text, isError } = await (await open()).exec('echo first; yes line | head -c 1000000000');
        expect(isError).toBe(true);
        expect(text).toMatch(/^first\n[^]*characters left out[^]*printed more than 64 MiB/);
        expect(text.length).toBeLessThan(31_000);
      },
    );

    test('a timeout ends a command', async () => {
      const result = await (await open()).exec('sleep 300', { timeout: 0.2 });
      expect(result).toMatchObject({ isError: true, text: expect.stringContaining('timed out after 0.2 seconds') });
    });

    test('an abort ends all that the command started', async () => {
      const { call, sh } = await open();
      const stop = new AbortController();
      const pending = call('exec', { command: `${HOLDERS}; wait` }, stop.signal);
      await sh(HOLDING);
      stop.abort();
      expect(await pending).toMatchObject({ isError: true, text: expect.stringContaining('the run was stopped') });
      await sh(RELEASED);
    });

    test('what a command leaves behind lives until the toolbox closes', async () => {
      const { exec, toolbox, sh } = await open();
      expect(await exec(HOLDERS)).toMatchObject({ isError: false, text: expect.stringContaining('still running') });
      await sh(HOLDING);
      await toolbox.close();
      await sh(RELEASED);
    });

    test('nothing outlives a worker killed with SIGKILL', async () => {
      // A hosted command takes this long to notice the silence.
      const { config, options, sh, base } = await open({
        container: { ...CONTAINER, idleSeconds: usesRealServices ? 30 : 8 },
      });
      const args = [
        'node_modules/vite-node/vite-node.mjs',
        '-c',
        'vitest.config.ts',
        'libs/tools/test/support/doomedWorker.ts',
      ];
      const DOOMED_JOB = JSON.stringify({ config, options, command: `${HOLDERS}; wait` });
      const env = { ...process.env, DOOMED_JOB, TMPDIR: base };
      const worker = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit'] });
      onTestFinished(() => void worker.kill('SIGKILL'));
      await sh(HOLDING);
      worker.kill('SIGKILL');
      await sh(RELEASED);
    });

    test('a background command takes input, raises notices and can be waited for', async () => {
      const { exec, call, notices } = await open();
      const started = await exec('echo listening now; tr a-z A-Z', {
        background: true,
        notify_on_complete: true,
        watch: ['listen'],
      });
      const sessionId = sessionIdIn(started);
      expect(started.terminal?.background).toHaveLength(1);
      await call('process', { action: 'write', sessionId, data: 'one\n' });
      await call('process', { action: 'write', sessionId, data: 'two\n', eof: true });
      const ended = await call('process', { action: 'wait', sessionId });
      expect(ended).toMatchObject({ text: 'listening now\nONE\nTWO\n[exit code 0]', terminal: { background: [] } });
      await eventually(() =>
        expect(notices).toEqual([expect.stringContaining('"listening now"'), expect.stringContaining('exit code 0')]),
      );
    });

    test('a background command that reads none of its input can still be killed', async () => {
      const { exec, call, sh } = await open();
      const sessionId = sessionIdIn(await exec(`${HOLDERS}; wait`, { background: true }));
      await sh(HOLDING);
      for (const letter of 'ab') await call('process', { action: 'write', sessionId, data: letter.repeat(40_000) });
      expect((await call('process', { action: 'kill', sessionId })).text).toContain('you killed it');
      await sh(RELEASED);
    });

    test('a background command that leaves a daemon behind is seen to end', async () => {
      const { exec, call, notices, sh } = await open();
      const sessionId = sessionIdIn(await exec(`${HOLDERS}; exit 3`, { background: true, notify_on_complete: true }));
      const { text } = await call('process', { action: 'wait', sessionId, timeout: 600 });
      expect(text).toContain('exit code 3; processes that it started are still running');
      expect(notices).toEqual([expect.stringContaining('exit code 3')]);
      await call('process', { action: 'kill', sessionId });
      await sh(RELEASED);
    });

    test('a file that is read and written back keeps its name, BOM and line endings', async () => {
      const { call, folder, sh } = await open();
      const onDisk = quote('cafe\u0301/9\u202FAM.bat');
      await sh(`mkdir cafe\u0301; printf '\uFEFFone\r\ntwo\r\n' > ${onDisk}`);
      const path = 'caf\u00E9/9 AM.bat';
      const { text } = await call('read', { path: join(folder, path) });
      await call('write', { path, content: text.replace('one', '1') });
      await call('edit', { path, edits: [{ oldText: 'two', newText: '2\n3' }] });
      expect(await sh(`cat ${onDisk}`)).toBe('\uFEFF1\r\n2\r\n3\r\n');
      expect(await sh('find . -mindepth 1 | wc -l')).toBe('2\n');
    });

    test.runIf(!(isHosted && usesRealServices) && canMount())(
      'on a full disk, a write or edit leaves the old file whole',
      async () => {
        const folder = smallDisk();
        const { call } = await open({ folder });
        fs.writeFileSync(join(folder, 'file'), 'old', { mode: 0o750 });
        fs.symlinkSync('file', join(folder, 'link'));
        const large = 'x'.repeat(1_000_000);
        for (const result of [
          await call('write', { path: 'link', content: large }),
          await call('edit', { path: 'link', edits: [{ oldText: 'old', newText: large }] }),
          await call('write', { path: 'new', content: large }),
        ]) {
          expect(result).toEqual({ isError: true, text: expect.stringMatching(/no space left/i) });
          expect(result.text).toContain('left as it was');
        }
        expect(fs.readdirSync(folder).sort()).toEqual(['file', 'link']);
        expect(fs.readlinkSync(join(folder, 'link'))).toBe('file');
        expect(fs.readFileSync(join(folder, 'file'), 'utf8')).toBe('old');
        expect(fs.statSync(join(folder, 'file')).mode & 0o777).toBe(0o750);
      },
    );

    test('files are written, edited, read and searched', async () => {
      const { call, folder, sh } = await open();
      const path = "-new/it's $HOME.txt";
      expect(await call('write', { path, content: 'one\ntwo\n' })).toMatchObject({
        isError: false,
        filesTouched: [path],
      });
      await sh(`chmod 750 -- ${quote(path)}; ln -s -- ${quote(path)} alias`);
      expect(await call('edit', { path: 'alias', edits: [{ oldText: 'two', newText: '$& 2' }] })).toMatchObject({
        filesTouched: [path],
      });
      expect(await sh(`stat -c %a -- ${quote(path)}`)).toBe('750\n');
      expect((await call('read', { path: join(folder, path) })).text).toBe('one\n$& 2\n');
      expect((await call('search_files', { pattern: '\\d' })).text).toBe(`${path}:2:$& 2`);
    });

    test('no path or link leads out of the folder', async () => {
      const { call, base, folder, sh } = await open();
      await sh(
        `echo OUTSIDE > ${base}/outside; ln -s ${base}/outside link; ln -s ${base} up; ln -s ${base}/absent dangling`,
      );
      const results = await Promise.all([
        call('read', { path: '../outside' }),
        call('read', { path: 'link' }),
        call('write', { path: 'up/new/file', content: '' }),
        call('write', { path: 'dangling', content: '' }),
        call('write', { path: `${folder}-sibling`, content: '' }),
        call('search_files', { path: 'up' }),
      ]);
      for (const result of results)
        expect(result).toEqual({ isError: true, text: expect.stringContaining('outside your working folder') });
      expect((await call('search_files', { pattern: 'OUTSIDE' })).text).toBe('Nothing found.');
      expect(await sh(`ls -A ${base}`)).toBe("outside\nwork space's\n");
    });

    test('what is not a text file of a fair size gets a clear error', async () => {
      const { call, sh } = await open();
      await sh(String.raw`mkfifo pipe; printf '\1\0\2' > binary; truncate -s 1G huge`);
      const causes = {
        pipe: 'not a regular file',
        binary: 'binary',
        huge: '10 MiB',
        '.': 'a folder',
        none: 'does not exist',
      };
      for (const [path, cause] of Object.entries(causes)) {
        expect(await call('read', { path })).toEqual({ isError: true, text: expect.stringContaining(cause) });
      }
      expect((await call('write', { path: 'pipe', content: 'x' })).text).toContain('not a regular file');
    });
  });
});
