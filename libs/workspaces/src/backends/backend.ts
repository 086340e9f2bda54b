import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { ContainerSettings } from '#domain/containerSettings';
import type { BackendCapabilities, TerminalBackendName } from '#domain/settings';
import type { Files } from '../files/files.js';

/** The part of a child process that is used. It emits `spawn` once it runs, which may wait for a sandbox, and `close`. */
export interface Shell extends EventEmitter {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly exitCode: number | null;
  readonly signalCode: NodeJS.Signals | null;
  kill(signal?: NodeJS.Signals): unknown;
}

/** Starts bash on a script. Its three standard streams are all that a backend has to carry. */
export type StartShell = (script: string) => Shell;

/** One run's shell and files on a backend. */
export interface Workspace {
  startShell: StartShell;
  files: Files;
  /** Variables for commands that the backend's shell does not get by itself. */
  variables?: Readonly<Record<string, string>>;
  /** Frees what the run used, once its processes have ended. */
  close?(): Promise<void>;
}

export interface WorkspaceOptions {
  /** The run's folder: absolute, and present. */
  folder: string;
  /** More folders that a sandbox must be able to write, such as a worktree's git directory. */
  writable: readonly string[];
  /** Folders that a sandbox must see and may not change, such as the rest of that repository's git directory. */
  readOnly: readonly string[];
  /** Whether a sandbox may reach the network. */
  network: boolean;
  /** Whose sandbox it is. `workspace` is the tree's folder, or its agent's. */
  owner: { runId: string; treeId: string; workspace: string };
}

export interface BackendChoice {
  backend: TerminalBackendName;
  container: ContainerSettings;
  network: boolean;
}

export type SandboxOwner = 'run' | 'tree';

/** A sandbox that outlives the worker that made it. */
export interface Sandbox {
  /** The id of its run or its tree. */
  ownerId: string;
  remove(): Promise<void>;
}

export interface HostedCredentials {
  modal: { tokenId?: string; tokenSecret?: string };
  daytona: { apiKey?: string; apiUrl?: string; target?: string };
}

export interface SshConfig {
  /** `host` or `user@host`. */
  target: string;
  port: number;
  identityFile: string | null;
  knownHostsFile: string | null;
}

export interface BackendConfig {
  passEnv: readonly string[];
  /** The worker's own files, such as its configuration, which a sandbox must not show. */
  privatePaths: readonly string[];
  ssh: SshConfig | null;
  hosted: HostedCredentials;
}

/** `default` is the value of `tools.exec.backend`, and `sandbox` that of an agent's `sandbox.backend`. */
export type BackendUse = 'default' | 'sandbox';

export interface BackendDefinition {
  capabilities: BackendCapabilities;
  uses: readonly BackendUse[];
  /** Of a backend that makes containers: what has one of its own. */
  sandboxPer?: SandboxOwner;
  /** The configuration key that it needs and lacks, if any. */
  missingKey?(config: Pick<BackendConfig, 'ssh'>): string | null;
  /** Does no I/O. */
  create(config: BackendConfig, container: ContainerSettings): Backend;
}

export interface Backend {
  /** Why it cannot be used here, or `null`. */
  problem(network: boolean): Promise<string | null>;
  /** Whether the folder exists, after creating it if `create` is set. Rejects when it cannot tell. */
  ensureFolder(options: WorkspaceOptions, create: boolean): Promise<boolean>;
  /** Does no I/O. */
  open(options: WorkspaceOptions): Workspace;
  /** Those that exist, whichever worker or deployment made them. */
  sandboxes?(): Promise<Sandbox[]>;
}

/** Without --norc, bash takes Node's pipes, which are sockets, for a remote login and reads ~/.bashrc. */
export const BASH = ['bash', '--norc', '-c'] as const;

/** In a session of its own, so that Ctrl-C on the server lets a command finish, and no command can reach its terminal. */
export function startDetached(
  [program, ...args]: readonly [string, ...string[]],
  env: Record<string, string>,
): ChildProcessWithoutNullStreams {
  const child = spawn(program, args, { env, cwd: '/', detached: true });
  // A process that ends without reading its input is reported by how it ended.
  child.stdin.on('error', () => undefined);
  return child;
}
