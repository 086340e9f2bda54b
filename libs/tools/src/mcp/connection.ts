import { once } from 'node:events';
import {
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/client';
import type { McpServerConfig } from '#config/config';
import type { ToolCallOptions } from '../tool.js';
import { checkTool } from './checkTool.js';
import { httpLink } from './httpLink.js';
import type { Link, OnLost } from './link.js';
import { stdioLink } from './stdioLink.js';
import { StdioPeer } from './stdioPeer.js';
import { withoutNulls } from './withoutNulls.js';

const LIST_TIMEOUT_MS = 30_000;
/** Some older stdio servers never answer a request that they do not know. */
const STDIO_PROBE_TIMEOUT_MS = 5000;
const MAX_PAGES = 100;

/**
 * `modern` is the revision 2026-07-28, `legacy` is those before it, and `sse` is `legacy` over HTTP+SSE.
 * `auto` asks the server which of the first two it speaks.
 */
export type Dialect = 'auto' | 'modern' | 'legacy' | 'sse';

const MODES = { auto: 'auto', modern: { pin: '2026-07-28' }, legacy: 'legacy', sse: 'legacy' } as const;

export interface ServerTools {
  dialect: Dialect;
  tools: Tool[];
  /** Why each of its other tools cannot be offered. */
  leftOut: string[];
}

/** One connection to one server. The message of each error is a phrase to follow the server's name. */
export class Connection {
  private readonly client: Client;
  private readonly link: Link;
  private readonly lost = new AbortController();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly server: McpServerConfig,
    passEnv: readonly string[],
    private readonly dialect: Dialect,
  ) {
    this.link = openLink(server, passEnv, dialect, (how) => void this.close(how));
    const probe = server.transport === 'stdio' && dialect === 'auto' ? { timeoutMs: STDIO_PROBE_TIMEOUT_MS } : {};
    this.client = new Client(
      { name: 'offshoot', version: '1' },
      { versionNegotiation: { mode: MODES[dialect], probe }, listMaxPages: MAX_PAGES, logger: {} },
    );
  }

  get isLost(): boolean {
    return this.lost.signal.aborted;
  }

  /** Stops when the connection is lost or closed: not every transport of the SDK does. */
  async start(): Promise<void> {
    try {
      await Promise.race([this.client.connect(this.link.transport), once(this.lost.signal, 'abort')]);
      this.lost.signal.throwIfAborted();
    } catch (error) {
      void this.close(this.explain('did not start', error));
      throw new Error(this.lostHow, { cause: error });
    }
    const { transport } = this.link;
    const deliver = transport.onmessage;
    transport.onmessage = (message, extra): void =>
      deliver?.('result' in message ? { ...message, result: withoutNulls(message.result) } : message, extra);
  }

  /** The SDK refuses a whole list for one malformed tool, so each page is checked before the SDK reads it. */
  listTools(): Promise<ServerTools> {
    return this.request(async () => {
      const { transport } = this.link;
      const deliver = transport.onmessage;
      const checked: (Tool | string)[] = [];
      transport.onmessage = (message, extra): void => {
        if ('result' in message && Array.isArray(message.result.tools)) {
          const page = message.result.tools.map(checkTool);
          for (const tool of page) checked.push(tool);
          message.result.tools = page.filter((tool) => typeof tool !== 'string');
        }
        deliver?.(message, extra);
      };
      try {
        const { tools } = await this.client.listTools(undefined, { timeout: LIST_TIMEOUT_MS, cacheMode: 'bypass' });
        const kept = new Set(tools.map(({ name }) => name));
        const leftOut = checked.flatMap((tool) => {
          if (typeof tool === 'string') return [tool];
          // The only tools that the SDK itself drops, as the specification demands.
          return kept.has(tool.name) ? [] : [`${JSON.stringify(tool.name)} has an invalid x-mcp-header`];
        });
        const dialect = this.dialect === 'auto' ? (this.client.getProtocolEra() ?? 'auto') : this.dialect;
        return { dialect, tools, leftOut };
      } finally {
        transport.onmessage = deliver;
      }
    });
  }

  callTool(tool: Tool, input: Record<string, unknown>, options: ToolCallOptions): Promise<CallToolResult> {
    const call = (): Promise<CallToolResult> =>
      this.client.callTool(
        { name: tool.name, arguments: input },
        {
          toolDefinition: tool,
          signal: options.signal,
          timeout: this.server.timeoutSeconds * 1000,
          resetTimeoutOnProgress: true,
          onprogress: () => options.onProgress(),
        },
      );
    return this.request(() => call().catch(explainIfUnreadable));
  }

  /** `how` becomes the error of whatever is still in progress. */
  close(how = 'was closed'): Promise<void> {
    this.lost.abort(how);
    // Deferred, because a transport that closes calls back into this class.
    return (this.closing ??= Promise.resolve().then(() => this.link.end()));
  }

  private get lostHow(): string | undefined {
    return this.lost.signal.reason as string | undefined;
  }

  private async request<T>(send: () => Promise<T>): Promise<T> {
    if (this.lostHow) throw new Error(this.lostHow);
    try {
      return await send();
    } catch (error) {
      if (!concernsOneRequest(error)) void this.close(this.explain('failed', error));
      throw new Error(this.lostHow ?? this.explain('failed', error), { cause: error });
    }
  }

  private explain(what: string, error: unknown): string {
    return this.link.explain(`${what}: ${describe(error)}`).slice(0, 2000);
  }
}

function openLink(server: McpServerConfig, passEnv: readonly string[], dialect: Dialect, onLost: OnLost): Link {
  try {
    if (server.transport === 'http') return httpLink(server, dialect === 'sse', onLost);
    return stdioLink(new StdioPeer(server, passEnv, server.cwd ?? undefined), onLost);
  } catch (error) {
    throw new Error(`could not start: ${describe(error)}`, { cause: error });
  }
}

/** The SDK's message is pages of validation errors, and does not say that the tool has run. */
function explainIfUnreadable(error: unknown): never {
  if (!(error instanceof SdkError) || error.code !== SdkErrorCode.InvalidResult) throw error;
  throw new SdkError(
    error.code,
    'its answer is not a valid MCP result. The call may have had its effect: check before you repeat it',
  );
}

/** Anything else, such as an HTTP session that is gone, ends the connection. */
const concernsOneRequest = (error: unknown): boolean =>
  error instanceof ProtocolError ||
  (error instanceof SdkError && !(error instanceof SdkHttpError) && error.code !== SdkErrorCode.ConnectionClosed);

function describe(error: unknown): string {
  if (error instanceof SdkHttpError) {
    const { status, text } = error.data;
    return `HTTP ${status} ${typeof text === 'string' ? text : ''}`.trim();
  }
  if (!(error instanceof Error)) return String(error);
  return (error.cause instanceof Error && describe(error.cause)) || error.message;
}
