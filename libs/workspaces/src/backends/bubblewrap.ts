import { existsSync, mkdtempSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { forceRemove } from '../cleanup/forceRemove.js';
import { ShellFiles } from '../files/shellFiles.js';
import { safeEnvironment } from '../terminal/environment.js';
import {
  BASH,
  startDetached,
  type Backend,
  type BackendConfig,
  type BackendDefinition,
  type Workspace,
  type StartShell,
} from './backend.js';
import { ensureLocalFolder } from './localFolder.js';
import { runShellScript } from './runShellScript.js';
import { planMounts, share, sharesOf, type Mount, type Share } from './sandboxMounts.js';

// Started by root, bwrap keeps every capability unless it is told not to.
const ISOLATION = ['--unshare-all', '--cap-drop', 'ALL', '--die-with-parent', '--new-session'];

/** Only what programs need of /etc: a worker that runs as root could read all the rest. */
const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'],
  ...['alternatives', 'ld.so.cache', 'passwd', 'group', 'nsswitch.conf', 'hosts', 'resolv.conf', 'localtime']
    .concat('ssl/certs', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust')
    .map((name) => `/etc/${name}`),
];

/** A sandbox for each command: the system's programs, the run's folder, and a /tmp that the run's commands share. */
export const bubblewrap: BackendDefinition = {
  capabilities: { localFiles: true, isolated: true, canBlockNetwork: true, sharedAccount: false },
  uses: ['sandbox'],
  create,
};

function argumentsFor(mount: Mount): string[] {
  if (mount.is === 'share') return [mount.readOnly ? '--ro-bind' : '--bind', mount.source, mount.target];
  return mount.is === 'empty-file' ? ['--ro-bind', '/dev/null', mount.target] : ['--tmpfs', mount.target];
}

/** bwrap's arguments for a file system with the system read-only, `shares` as they ask, and `hidden` covered up. */
function mountArguments(shares: readonly Share[], hidden: readonly string[]): string[] {
  const system = SYSTEM.filter((path) => existsSync(path)).map((path) => share(path, path, true));
  const mounts = planMounts([...system, ...shares], hidden).flatMap(argumentsFor);
  return ['--proc', '/proc', '--dev', '/dev', ...mounts, '--remount-ro', '/', '--chdir', '/'];
}

function create({ passEnv, privatePaths }: BackendConfig): Backend {
  function start(script: string, shares: readonly Share[], network: boolean): ReturnType<StartShell> {
    const mounts = mountArguments(shares, [...privatePaths, homedir()]);
    const env = { ...safeEnvironment(passEnv), HOME: '/tmp', TMPDIR: '/tmp' };
    return startDetached(['bwrap', ...ISOLATION, ...(network ? ['--share-net'] : []), ...mounts, ...BASH, script], env);
  }

  return {
    async problem() {
      const { ok, errorText } = await runShellScript((script) => start(script, [], false), 'true');
      return ok
        ? null
        : `The bubblewrap sandbox cannot start (is bwrap installed, and may it create namespaces?): ${errorText}`;
    },
    ensureFolder: ensureLocalFolder,
    open(options): Workspace {
      const { folder, network } = options;
      let scratch: string | undefined;
      let shares: Share[] | undefined;
      const startShell: StartShell = (script) => {
        scratch ??= mkdtempSync(join(tmpdir(), 'offshoot-sandbox-'));
        shares ??= [share(scratch, '/tmp'), ...sharesOf(options)];
        return start(script, shares, network);
      };
      return {
        startShell,
        files: new ShellFiles(startShell, folder),
        async close() {
          // What a command has left there must not fail the run.
          if (scratch) await forceRemove(scratch).catch(() => undefined);
        },
      };
    },
  };
}
