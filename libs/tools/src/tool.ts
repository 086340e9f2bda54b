import type { StoredFile } from '#domain/files/file';
import type { ToolDefinition } from '#domain/model';
import type { TerminalState } from '#domain/values';
import type { BackendChoice, Sandbox, Workspace, WorkspaceOptions } from '#workspaces/backends/backend';
import type { FolderStatus } from '#workspaces/backends/backendPool';
import type { TerminalOptions } from '#workspaces/terminal/terminal';

export interface ToolResult {
  text: string;
  isError: boolean;
  /** When `text` was cut: the output, within a far wider bound. */
  wholeText?: string;
  /** Paths written, relative to the run's folder. */
  filesTouched?: string[];
  /** The terminal after the call, when the call may have changed it. */
  terminal?: TerminalState;
  /** Whether the run has pages open, after a call of its browser. */
  browserOpen?: boolean;
  /** To attach to the run's result. */
  file?: StoredFile;
  /** For a model that can see. The text must make sense without them, and an event never holds their bytes. */
  images?: ToolImage[];
}

export interface ToolImage {
  name: string;
  mediaType: string;
  bytes: Buffer;
}

/** Spaces out the requests that all workers make to one outside account. */
export interface RateLimiter {
  /** Waits for a turn, and says whether one came within `maxWaitMs`. */
  acquire(key: string, pace: { intervalMs: number; maxWaitMs: number }, signal: AbortSignal): Promise<boolean>;
  /** Gives no turn for this long. */
  pause(key: string, milliseconds: number): Promise<void>;
}

export type ToolVerdict =
  | { kind: 'allowed' }
  | { kind: 'dangerous'; command: string; folder?: string; reason: string }
  | { kind: 'forbidden'; command: string; reason: string };

export interface ToolCallOptions {
  /** Aborting kills what the call started. */
  signal: AbortSignal;
  /** Call on any activity, such as output: it resets the stall timer. */
  onProgress(): void;
  /** Whether the caller can see, so that making an image is worth the work. Asking may load a local model. */
  wantsImages?: () => Promise<boolean>;
  /** The result goes to a script, which has no window to fit and would take a page for the whole. */
  isForScript?: boolean;
}

export interface ToolboxOptions extends BackendChoice, WorkspaceOptions, TerminalOptions {
  /** `false` takes `tools.exec.unsandboxed` from this run, whose tenant lacks it. */
  mayRunOnWorker?: boolean;
  /** The tools that this run was offered, less the caller's own: `execute_code` can call no others. */
  offered: readonly string[];
  /** Whether a script may run a dangerous command. It cannot wait for an approval, so `ask` counts as no. */
  scriptsMayRunDangerous: boolean;
  rateLimiter: RateLimiter;
  /** Puts a file into the file store. Without it, nothing can be attached. */
  saveFile?: (name: string, bytes: AsyncIterable<Buffer>) => Promise<StoredFile>;
}

/** One run's tools while it is on this worker. Opening one is free: processes start on first use. */
export interface Toolbox {
  /** Whether the call may simply be run again after a crash. */
  isReadOnly(name: string): boolean;
  /** The dangerous-command guard's view of a call. The engine applies the approval policy before `call`. */
  screen(name: string, input: unknown): Promise<ToolVerdict>;
  /** Never rejects: bad input, a throw and an abort are all error results. Output is bounded and free of secrets. */
  call(name: string, input: unknown, options: ToolCallOptions): Promise<ToolResult>;
  /** Ends every process and server that the run started. */
  close(): Promise<void>;
}

export interface CatalogEntry extends ToolDefinition {
  source: 'builtin' | 'mcp';
}

/** The process-wide source of tools. */
export interface ToolHost {
  /** Cached, and the same array while nothing has changed. `warnings` names the MCP servers that did not answer. */
  catalog(): Promise<{ tools: readonly CatalogEntry[]; warnings: readonly string[] }>;
  /** Why the backend cannot run commands here, or `null` when it can. Success is cached. */
  backendProblem(choice: BackendChoice): Promise<string | null>;
  prepareFolder(options: BackendChoice & WorkspaceOptions, create: boolean): Promise<FolderStatus>;
  /** A run's folder, for work on its files outside a tool call. */
  openWorkspace(options: BackendChoice & WorkspaceOptions): Workspace;
  sandboxes(choice: BackendChoice): Promise<Sandbox[]>;
  open(options: ToolboxOptions): Toolbox;
}
