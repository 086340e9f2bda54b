import { randomBytes } from 'node:crypto';
import { MAX_TIMER_MS } from '#domain/time';
import type { Shell, StartShell } from '../backends/backend.js';
import { SUPERVISOR } from './supervisor.js';

/** Output is never kept whole, but reading an endless stream would still take the worker's CPU. */
const MAX_OUTPUT_MIB = 64;
const MAX_REPORT_CHARS = 1024 * 1024;
const MAX_PREAMBLE_CHARS = 1000;
/** The time for the supervisor to end its job before it is killed itself. */
const KILL_GRACE_MS = 10_000;
/** When survivors hold the output open, nothing marks its end: this is the time for the last of it to arrive. */
const OUTPUT_SETTLE_MS = 100;

export type Outcome =
  { kind: 'exited'; status: number; survivors: boolean; reports: string[] } | { kind: 'killed'; reason: string };

export interface JobOptions {
  /** 0 is no limit. */
  timeoutSeconds: number;
  onOutput(text: string): void;
}

/** A script running under the supervisor. */
export class Job {
  /** Settles when the script ends, which processes that it started may outlive. */
  readonly outcome: Promise<Outcome>;
  /** Settles when nothing of the job is left. */
  readonly closed: Promise<void>;
  isClosed = false;
  takesInput = true;
  private readonly shell: Shell;
  private hasStarted = false;
  private killedBecause: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(startShell: StartShell, script: string, options: JobOptions) {
    this.shell = startShell(SUPERVISOR);
    this.send(`OFFSHOOT_JOB_${randomBytes(8).toString('hex')}`);
    this.send(script);
    // The outcome first, so that it is known to whoever awaits `closed`.
    this.outcome = this.readOutcome();
    this.closed = new Promise((resolve) => {
      this.shell.once('close', () => {
        this.isClosed = true;
        clearTimeout(this.timer);
        resolve();
      });
    });
    this.readOutput(options);
    // The time that a sandbox takes to start is not the command's.
    this.shell.once('spawn', () => {
      this.hasStarted = true;
      if (options.timeoutSeconds === 0 || this.killedBecause !== undefined) return;
      const timeOut = (): void => void this.kill(`it timed out after ${options.timeoutSeconds} seconds`);
      this.timer = setTimeout(timeOut, Math.min(options.timeoutSeconds * 1000, MAX_TIMER_MS));
    });
  }

  write(text: string): void {
    this.send(`w${text}`);
  }

  endInput(): void {
    this.takesInput = false;
    this.send('e');
  }

  kill(reason: string): Promise<void> {
    if (this.killedBecause === undefined && !this.isClosed) {
      this.killedBecause = reason;
      this.shell.stdin.end();
      if (!this.hasStarted) this.shell.kill();
      clearTimeout(this.timer);
      this.timer = setTimeout(() => {
        this.shell.kill('SIGKILL');
        this.shell.stdout.destroy();
        this.shell.stderr.destroy();
      }, KILL_GRACE_MS);
    }
    return this.closed;
  }

  /** The outcome, with the job killed if `signal` aborts first. */
  async finished(signal: AbortSignal): Promise<Outcome> {
    const abort = (): void => void this.kill('the run was stopped');
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    const outcome = await this.outcome;
    signal.removeEventListener('abort', abort);
    return outcome;
  }

  private send(message: string): void {
    if (this.shell.stdin.writable) this.shell.stdin.write(`${message}\0`);
  }

  private readOutput(options: JobOptions): void {
    let size = 0;
    // What came before the supervisor's NUL. If that never comes, this may say why.
    let preamble: string | null = '';
    this.shell.once('close', () => preamble && options.onOutput(preamble));
    this.shell.stdout.setEncoding('utf8').on('data', (text: string) => {
      if (preamble !== null) {
        const start = text.indexOf('\0') + 1;
        preamble = start === 0 ? (preamble + text).slice(-MAX_PREAMBLE_CHARS) : null;
        if (preamble !== null || start === text.length) return;
        text = text.slice(start);
      }
      size += text.length;
      if (size <= MAX_OUTPUT_MIB * 2 ** 20) options.onOutput(text);
      else void this.kill(`it printed more than ${MAX_OUTPUT_MIB} MiB. Send such output to a file`);
    });
  }

  private readOutcome(): Promise<Outcome> {
    let reports = '';
    let tail = '';
    let exited: Outcome | undefined;
    return new Promise((resolve) => {
      this.shell.on('error', (error: Error) => (tail = error.message));
      this.shell.stderr.setEncoding('utf8').on('data', (text: string) => {
        if (reports.length < MAX_REPORT_CHARS) reports += text;
        tail = (tail + text).slice(-1000);
        const [, status, ending] = /\0exit (\d+) (alone|survivors)\0/.exec(tail) ?? [];
        if (exited || status === undefined || this.killedBecause !== undefined) return;
        const survivors = ending === 'survivors';
        exited = { kind: 'exited', status: Number(status), survivors, reports: reports.split('\0').slice(1, -1) };
        clearTimeout(this.timer);
        if (survivors) setTimeout(resolve, OUTPUT_SETTLE_MS, exited);
      });
      this.shell.once('close', () => {
        // What follows the last report is the backend's own error message.
        const errorText = tail.slice(tail.lastIndexOf('\0') + 1).trim() || 'no reason given';
        resolve(
          exited ?? { kind: 'killed', reason: this.killedBecause ?? `its shell failed or was lost (${errorText})` },
        );
      });
    });
  }
}

export function describeOutcome(outcome: Outcome): string {
  return outcome.kind === 'exited' ? `exit code ${outcome.status}` : `ended because ${outcome.reason}`;
}
