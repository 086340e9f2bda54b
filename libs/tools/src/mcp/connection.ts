import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import {
  CallToolResultSchema,
  ListToolsResultSchema,
  McpError,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import type { McpServerConfig } from '#config/config';
import type { ToolCallOptions } from '../tool.js';
import { openLink, type Link } from './transports.js';

const START_TIMEOUT_MS = 30_000;
const MAX_PAGES = 100;

/** One connection to one server. Its errors are words to follow the server's name. */
export class Connection {
  private readonly client = new Client({ name: 'offshoot', version: '1' });
  private readonly link: Link;
  private readonly ready: Promise<void>;
  private lostHow: string | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly server: McpServerConfig,
    passEnv: readonly string[],
  ) {
    this.link = openLink(server, passEnv, (how) => this.lose(how));
    this.ready = this.client.connect(this.link.transport, { timeout: START_TIMEOUT_MS }).catch((error: unknown) => {
      this.lose(this.explain('did not start', error));
    });
  }

  get isLost(): boolean {
    return this.lostHow !== undefined;
  }

  listTools(): Promise<Tool[]> {
    return this.whenReady(async () => {
      const tools: Tool[] = [];
      if (!this.client.getServerCapabilities()?.tools) return tools;
      let cursor: string | undefined;
      for (let pages = 0; pages < MAX_PAGES; pages++) {
        // Not `client.listTools`, which compiles every output schema and fails the whole list for a bad one.
        const request = { method: 'tools/list', params: { cursor } };
        const page = await this.client.request(request, ListToolsResultSchema, { timeout: START_TIMEOUT_MS });
        tools.push(...page.tools);
        cursor = page.nextCursor;
        if (!cursor) return tools;
      }
      throw new Error(`its list of tools has more than ${MAX_PAGES} pages`);
    });
  }

  callTool(name: string, input: object, options: ToolCallOptions): Promise<CallToolResult> {
    return this.whenReady(() =>
      this.client.request({ method: 'tools/call', params: { name, arguments: input } }, CallToolResultSchema, {
        signal: options.signal,
        timeout: this.server.timeoutSeconds * 1000,
        resetTimeoutOnProgress: true,
        onprogress: () => options.onProgress(),
      }),
    );
  }

  close(): Promise<void> {
    this.lostHow ??= 'was closed';
    // Deferred, because a transport that closes calls back into this class.
    return (this.closing ??= Promise.resolve().then(() => this.link.end()));
  }

  private async whenReady<T>(work: () => Promise<T>): Promise<T> {
    await this.ready;
    if (this.lostHow) throw new Error(this.lostHow);
    try {
      return await work();
    } catch (error) {
      // An McpError is about one request. Anything else, such as an HTTP session that is gone, ends the connection.
      if (!(error instanceof McpError)) this.lose(this.explain('failed', error));
      throw new Error(this.lostHow ?? this.explain('failed', error), { cause: error });
    }
  }

  private lose(how: string): void {
    this.lostHow ??= how;
    void this.close();
  }

  private explain(what: string, error: unknown): string {
    const reason = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    return this.link.explain(`${what}: ${reason instanceof Error ? reason.message : String(reason)}`).slice(0, 2000);
  }
}
