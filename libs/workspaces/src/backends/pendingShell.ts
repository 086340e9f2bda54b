import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import type { Shell, StartShell } from './backend.js';

/** A shell that can be written to at once, although its sandbox is still starting. */
class PendingShell extends EventEmitter implements Shell {
  readonly stdin = new PassThrough();
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  exitCode: number | null = null;
  signalCode: NodeJS.Signals | null = null;
  private shell: Shell | undefined;
  private abandoned = false;

  constructor(sandbox: Promise<StartShell>, script: string) {
    super();
    let open = 2;
    // As for a child process, `close` comes after the last of the output.
    for (const output of [this.stdout, this.stderr]) {
      output.once('close', () => --open === 0 && this.emit('close'));
    }
    sandbox
      .then((startShell) => this.abandoned || this.attach(startShell(script)))
      .catch(({ message }: Error) => this.abandon(message));
  }

  kill(signal: NodeJS.Signals = 'SIGTERM'): void {
    if (this.shell) this.shell.kill(signal);
    else this.abandon('it was stopped while its sandbox started');
  }

  private attach(shell: Shell): void {
    this.shell = shell;
    this.stdin.pipe(shell.stdin);
    for (const name of ['stdout', 'stderr'] as const) {
      shell[name].pipe(this[name], { end: false });
      this[name].once('close', () => shell[name].destroy());
    }
    shell.once('spawn', () => this.emit('spawn'));
    shell.on('error', ({ message }: Error) => this.stderr.write(message));
    shell.once('close', () => this.end(shell.exitCode, shell.signalCode));
  }

  private abandon(reason: string): void {
    if (this.abandoned) return;
    this.abandoned = true;
    this.stderr.write(reason);
    this.end(1, null);
  }

  private end(exitCode: number | null, signalCode: NodeJS.Signals | null): void {
    this.exitCode = exitCode;
    this.signalCode = signalCode;
    this.stdin.destroy();
    this.stdout.end();
    this.stderr.end();
  }
}

/** The supervisor ends by killing its own process group. */
const endedAsUsual = ({ exitCode, signalCode }: Shell): boolean =>
  exitCode === 0 || exitCode === 128 + 9 || signalCode === 'SIGKILL';

/** Shells in a sandbox that `findOrStart` provides on first use, and again after a failure: it may have gone. */
export function onDemand(findOrStart: () => Promise<StartShell>): StartShell {
  let sandbox: Promise<StartShell> | undefined;
  return (script) => {
    const used = (sandbox ??= findOrStart());
    const shell = new PendingShell(used, script);
    const forget = (): void => {
      if (sandbox === used) sandbox = undefined;
    };
    // Not before: a shell that is stopped while its sandbox starts must not cause a second start.
    used.then(() => shell.once('close', () => endedAsUsual(shell) || forget()), forget);
    return shell;
  };
}
