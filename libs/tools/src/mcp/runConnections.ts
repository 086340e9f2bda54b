import type { McpServerConfig } from '#config/config';
import type { ToolCallOptions, ToolResult } from '../tool.js';
import type { Connection } from './connection.js';
import { toResult } from './translate.js';

export interface Route {
  serverName: string;
  server: McpServerConfig;
  /** The server's own name for the tool. */
  tool: string;
}

const failure = (text: string): ToolResult => ({ text, isError: true });
const STOPPED = 'The call was stopped.';

/** The servers that one run has used. No state, such as a browser's pages, is shared between runs. */
export class RunConnections {
  private readonly current = new Map<string, Connection>();
  private readonly replaced: Promise<void>[] = [];
  private closed = false;

  constructor(
    private readonly passEnv: readonly string[],
    private readonly findRoute: (name: string) => Promise<Route | string>,
  ) {}

  /** Never rejects, and answers an abort at once, even while a server is starting. */
  async call(name: string, input: unknown, options: ToolCallOptions): Promise<ToolResult> {
    if (options.signal.aborted) return failure(STOPPED);
    // The SDK never removes its listener from a signal, so it must not get the run's.
    const thisCall = new AbortController();
    const abort = (): void => thisCall.abort();
    const stopped = new Promise<ToolResult>((resolve) => {
      thisCall.signal.addEventListener('abort', () => resolve(failure(STOPPED)));
    });
    options.signal.addEventListener('abort', abort);
    try {
      return await Promise.race([stopped, this.send(name, input ?? {}, { ...options, signal: thisCall.signal })]);
    } finally {
      options.signal.removeEventListener('abort', abort);
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.replaced, ...[...this.current.values()].map((connection) => connection.close())]);
  }

  private async send(name: string, input: unknown, options: ToolCallOptions): Promise<ToolResult> {
    if (typeof input !== 'object' || !input || Array.isArray(input))
      return failure('The arguments must be a JSON object.');
    const route = await this.findRoute(name);
    if (typeof route === 'string') return failure(route);
    let connection: Connection | undefined;
    try {
      const { Connection } = await import('./connection.js');
      if (this.closed || options.signal.aborted) return failure(STOPPED);
      connection = this.current.get(route.serverName);
      if (!connection || connection.isLost) {
        if (connection) this.replaced.push(connection.close());
        connection = new Connection(route.server, this.passEnv);
        this.current.set(route.serverName, connection);
      }
      return toResult(await connection.callTool(route.tool, input, options));
    } catch (error) {
      const advice = connection?.isLost ? '\nThe outcome of this call is unknown. The next call connects afresh.' : '';
      return failure(`The MCP server "${route.serverName}" ${(error as Error).message}${advice}`);
    }
  }
}
