import { ShellFiles } from '../files/shellFiles.js';
import { pickEnvironment, safeEnvironment, serverTimeZone } from '../terminal/environment.js';
import { quote } from '../terminal/quote.js';
import {
  BASH,
  startDetached,
  type Backend,
  type BackendConfig,
  type BackendDefinition,
  type SshConfig,
  type StartShell,
} from './backend.js';
import { ensureShellFolder, runShellScript } from './runShellScript.js';

const OPTIONS = [
  'BatchMode=yes',
  'StrictHostKeyChecking=yes',
  'ForwardAgent=no',
  'ForwardX11=no',
  'ClearAllForwardings=yes',
  'ConnectTimeout=20',
  'ServerAliveInterval=15',
  'LogLevel=ERROR',
];

/** Another machine, through the OpenSSH client: one connection for each command. */
export const ssh: BackendDefinition = {
  capabilities: { localFiles: false, isolated: true, canBlockNetwork: false, sharedAccount: true },
  uses: ['default', 'sandbox'],
  missingKey: (config) => (config.ssh ? null : 'tools.exec.ssh'),
  create,
};

function create({ ssh: config, passEnv }: BackendConfig): Backend {
  const startShell: StartShell = (script) => {
    if (!config) throw new Error('tools.exec.ssh is not set');
    const command = `exec ${BASH.join(' ')} ${quote(script)}`;
    return startDetached(['ssh', ...sshArguments(config), command], safeEnvironment(['SSH_AUTH_SOCK']));
  };

  return {
    async problem() {
      const { ok, errorText } = await runShellScript(startShell, 'realpath -m /');
      return ok ? null : `The ssh backend cannot run commands: ${errorText}`;
    },
    ensureFolder: ({ folder }, create) => ensureShellFolder('ssh', startShell, folder, create),
    open: ({ folder }) => ({
      startShell,
      files: new ShellFiles(startShell, folder),
      variables: { TZ: serverTimeZone(), ...pickEnvironment(passEnv) },
    }),
  };
}

function sshArguments({ target, port, identityFile, knownHostsFile }: SshConfig): string[] {
  const options = [...OPTIONS];
  if (identityFile) options.push('IdentitiesOnly=yes', `IdentityFile=${JSON.stringify(identityFile)}`);
  if (knownHostsFile) options.push(`UserKnownHostsFile=${JSON.stringify(knownHostsFile)}`);
  return ['-T', '-p', String(port), ...options.flatMap((option) => ['-o', option]), '--', target];
}
