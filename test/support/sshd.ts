import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import type { SshConfig } from '#workspaces/backends/backend';
import { onFreePort } from './processes.js';
import { findProgram } from './programs.js';

export interface Sshd {
  ssh: SshConfig;
  /** While it is off, every login is refused. */
  setAccess(on: boolean): void;
  stop(): void;
}

/** A real sshd on loopback that accepts one new key, for the current user. */
export const startSshd = (): Promise<Sshd> => onFreePort(startOn);

async function startOn(port: number): Promise<Sshd> {
  const folder = mkdtempSync(join(tmpdir(), 'offshoot-sshd-'));
  const file = (name: string) => join(folder, name);
  for (const key of ['host', 'client']) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file(key)]);
  writeFileSync(file('known hosts'), `[127.0.0.1]:${port} ${readFileSync(file('host.pub'), 'utf8')}`);
  // A login that greets, as many do.
  writeFileSync(file('login'), 'echo Welcome; echo Take care >&2; eval "$SSH_ORIGINAL_COMMAND"');
  // As root, sshd needs the empty folder that its service would have made.
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });

  const settings = [
    `ListenAddress=127.0.0.1:${port}`,
    `HostKey=${file('host')}`,
    `AuthorizedKeysFile=${file('client.pub')}`,
    `SetEnv=HOME=${folder}`,
    `ForceCommand=. ${file('login')}`,
    'AuthenticationMethods=publickey',
    'KexAlgorithms=curve25519-sha256',
    'StrictModes=no',
    'PidFile=none',
  ];
  const sshd = spawn(findProgram('sshd') ?? 'sshd', [
    '-D',
    '-e',
    '-f',
    '/dev/null',
    ...settings.map((it) => `-o${it}`),
  ]);
  let log = '';
  await new Promise((resolve, reject) => {
    sshd.stderr.on('data', (chunk) => (log += String(chunk)).includes('Server listening') && resolve(null));
    sshd.on('close', () => reject(new Error(`sshd ended: ${log}`)));
  });
  return {
    ssh: {
      target: `${userInfo().username}@127.0.0.1`,
      port,
      identityFile: file('client'),
      knownHostsFile: file('known hosts'),
    },
    setAccess: (on) => (on ? renameSync(file('off'), file('client.pub')) : renameSync(file('client.pub'), file('off'))),
    stop() {
      sshd.kill();
      rmSync(folder, { recursive: true });
    },
  };
}
