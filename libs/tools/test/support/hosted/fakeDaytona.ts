// Stands in for the `@daytona/sdk` package: see vitest.config.ts. Its sessions behave as those of Daytona's daemon do.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { CreateSandboxFromImageParams } from '@daytona/sdk';
import { FakeMachine, write } from './fakeMachine.js';

export class DaytonaNotFoundError extends Error {}
export class DaytonaConflictError extends Error {}

export const daytonaAccount = { sandboxes: new Map<string, Sandbox>() };

/** Only whole lines get through, and without their NULs. A frame may end anywhere. */
async function follow(output: Readable, onText: (text: string) => void): Promise<void> {
  let rest = '';
  for await (const chunk of output.setEncoding('utf8')) {
    const text = rest + (chunk as string).replaceAll('\0', '');
    const end = text.lastIndexOf('\n') + 1;
    onText(text.slice(0, end >> 1));
    onText(text.slice(end >> 1, end));
    rest = text.slice(end);
  }
}

class Sandbox {
  readonly name: string;
  readonly machine: FakeMachine;
  readonly sessions = new Map<string, { child: ChildProcessWithoutNullStreams; echoes: boolean } | null>();

  constructor(readonly params: CreateSandboxFromImageParams) {
    this.name = params.name ?? '';
    this.machine = new FakeMachine((params.autoStopInterval ?? 15) * 60_000 || Infinity);
    this.machine.start();
  }

  get state(): string {
    return this.machine.isRunning ? 'started' : 'stopped';
  }

  async start(): Promise<void> {
    if (this.machine.isRunning) throw new DaytonaConflictError('a change of state is in progress');
    this.machine.start();
  }

  refreshData = async () => {};
  waitUntilStarted = async () => {};
  refreshActivity = async () => this.machine.touch();

  async delete(): Promise<void> {
    this.machine.stop();
    daytonaAccount.sandboxes.delete(this.name);
  }

  private commandOf(session: string) {
    const command = this.sessions.get(session);
    if (!command) throw new DaytonaNotFoundError('command not found');
    return command;
  }

  process = {
    createSession: async (session: string) => {
      this.machine.touch();
      this.sessions.set(session, null);
    },
    executeSessionCommand: async (session: string, request: { command: string; suppressInputEcho?: boolean }) => {
      if (!this.sessions.has(session)) throw new DaytonaNotFoundError('session not found');
      const child = this.machine.exec(['sh', '-c', `exec ${request.command}`]);
      this.sessions.set(session, { child, echoes: !request.suppressInputEcho });
      return { cmdId: 'first' };
    },
    sendSessionCommandInput: async (session: string, _id: string, data: string) => {
      const { child, echoes } = this.commandOf(session);
      if (child.exitCode !== null) throw new Error('command has already completed');
      const line = data.endsWith('\n') ? data : `${data}\n`;
      if (echoes) child.stdout.unshift(line);
      await write(child, line);
    },
    getSessionCommandLogs: async (session: string, _id: string, ...[onOut, onError]: ((text: string) => void)[]) => {
      const { child } = this.commandOf(session);
      await Promise.all([follow(child.stdout, onOut!), follow(child.stderr, onError!), once(child, 'close')]);
    },
    deleteSession: async (session: string) => {
      this.sessions.get(session)?.child.kill('SIGKILL');
      this.sessions.delete(session);
    },
  };
}

export class Daytona {
  async get(name: string): Promise<Sandbox> {
    const sandbox = daytonaAccount.sandboxes.get(name);
    if (!sandbox) throw new DaytonaNotFoundError(name);
    return sandbox;
  }

  async create(params: CreateSandboxFromImageParams): Promise<Sandbox> {
    if (daytonaAccount.sandboxes.has(params.name ?? '')) throw new DaytonaConflictError('the name is taken');
    const sandbox = new Sandbox(params);
    daytonaAccount.sandboxes.set(sandbox.name, sandbox);
    return sandbox;
  }

  async *list({ labels }: { labels: Record<string, string> }): AsyncGenerator<Sandbox> {
    for (const sandbox of daytonaAccount.sandboxes.values()) {
      if (Object.entries(labels).every(([name, value]) => sandbox.params.labels?.[name] === value)) yield sandbox;
    }
  }
}
