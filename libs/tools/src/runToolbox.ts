import pLimit, { type LimitFunction } from 'p-limit';
import type { ToolsConfig } from '#config/config';
import type { Redactor } from '#config/redact';
import type { Workspace } from '#workspaces/backends/backend';
import { BACKENDS } from '#workspaces/backends/registry';
import { Terminal } from '#workspaces/terminal/terminal';
import { isInWorktree } from '#workspaces/worktree/openWorktree';
import { RunBrowser } from './browser/runBrowser.js';
import { builtinTools } from './builtinTools.js';
import type { Catalog, McpSession } from './catalog.js';
import type { RunContext } from './defineTool.js';
import { screenCommand } from './guard/screenCommand.js';
import type { Toolbox, ToolboxOptions, ToolCallOptions, ToolResult, ToolVerdict } from './tool.js';

interface Shared {
  config: ToolsConfig;
  catalog: Catalog;
  redact: Redactor;
  unsandboxedExec: boolean;
  browserSlots: LimitFunction;
}

export class RunToolbox implements Toolbox {
  private readonly context: RunContext;
  private mcp: McpSession | undefined;
  private fileLock: LimitFunction | undefined;
  private closed = false;

  constructor(
    options: ToolboxOptions,
    workspace: Workspace,
    private readonly shared: Shared,
  ) {
    const terminal = new Terminal(workspace, options, shared.redact);
    const { config, redact } = shared;
    const browser = new RunBrowser(config.browser, shared.browserSlots);
    const withFileLock: RunContext['withFileLock'] = (change) => (this.fileLock ??= pLimit(1))(change);
    this.context = { options, config, workspace, terminal, browser, toolbox: this, redact, withFileLock };
  }

  isReadOnly(name: string): boolean {
    return this.shared.catalog.isReadOnly(name);
  }

  async screen(name: string, input: unknown): Promise<ToolVerdict> {
    const line = builtinTools.get(name)?.commandOf(input);
    if (!line) return { kind: 'allowed' };
    const verdict = await screenCommand(line.command, this.shared.config.approvals);
    return verdict.kind === 'dangerous'
      ? { ...verdict, folder: this.context.terminal.folderFor(line.workdir) }
      : verdict;
  }

  async call(name: string, input: unknown, options: ToolCallOptions): Promise<ToolResult> {
    let result: ToolResult;
    try {
      result = await this.dispatch(name, input, options);
    } catch (error) {
      result = { text: error instanceof Error ? error.message : String(error), isError: true };
    }
    const { redact } = this.shared;
    return { ...result, text: redact(result.text), ...(result.wholeText && { wholeText: redact(result.wholeText) }) };
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([this.context.terminal.close(), this.context.browser.close(), this.mcp?.close()]);
    await this.context.workspace.close?.();
  }

  /**
   * A server runs on the worker, and programs such as `npx` and `python -m` load code from the folder that they start
   * in. So it starts in a run's worktree only if that run may run commands on the worker anyway.
   */
  private mcpFolder(): string | null {
    const { backend, folder, mayRunOnWorker = true } = this.context.options;
    const runsOnWorker = this.shared.unsandboxedExec && mayRunOnWorker && !BACKENDS[backend].capabilities.isolated;
    return runsOnWorker && isInWorktree(folder) ? folder : null;
  }

  private dispatch(name: string, input: unknown, options: ToolCallOptions): Promise<ToolResult> {
    if (this.closed || options.signal.aborted) throw new Error(`${name} was not run: the run is stopping.`);
    const builtin = builtinTools.get(name);
    if (builtin) return builtin.run(input, this.context, options);
    this.mcp ??= this.shared.catalog.openMcp(this.mcpFolder());
    return this.mcp.call(name, input, options);
  }
}
