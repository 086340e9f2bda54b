import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findProgram, needs } from '#test/programs';
import { startSshd, type Sshd } from '#test/sshd';
import { openToolbox } from './support/toolbox.js';

describe.runIf(needs('sshd'))('the ssh backend', () => {
  let sshd: Sshd;
  beforeAll(async () => void (sshd = await startSshd()));
  afterAll(() => sshd.stop());

  /** Puts a script in the place of `ssh`, which reads its configuration from the real home whatever `HOME` says. */
  function wrapSsh(folder: string, script: string): void {
    writeFileSync(join(folder, 'ssh'), `#!/bin/sh\nssh=${findProgram('ssh')}\n${script}`, { mode: 0o755 });
    vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
  }

  test('says why it cannot make a folder', async () => {
    const { base, host, options } = openToolbox({ backend: 'ssh', tools: { ssh: sshd.ssh } });
    writeFileSync(join(base, 'file'), '');
    const making = host.prepareFolder({ ...options, folder: join(base, 'file/folder') }, true);
    await expect(making).rejects.toThrow(/on the ssh backend, mkdir: .*Not a directory/);
  });

  test('finds no folder through a login that runs nothing', async () => {
    const { base, host, options } = openToolbox({ backend: 'ssh', tools: { ssh: sshd.ssh } });
    wrapSsh(base, 'exit 0');
    expect(await host.prepareFolder({ ...options, folder: join(base, 'absent') }, false)).toEqual({ is: 'missing' });
  });

  test('shows what a login printed when it ran no command', async () => {
    const { base, exec } = openToolbox({ backend: 'ssh', tools: { ssh: sshd.ssh } });
    wrapSsh(base, 'echo This account is currently not available.; exit 1');
    expect(await exec('true')).toMatchObject({ isError: true, text: expect.stringContaining('not available') });
  });
});
