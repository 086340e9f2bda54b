import { createRequire } from 'node:module';

export interface LarkRequest {
  method: 'GET' | 'POST';
  url: string;
  params?: object;
  data?: object;
  headers?: Record<string, string>;
  responseType?: 'stream';
}

export interface LarkResponse {
  status: number;
  headers: Record<string, string | undefined>;
  data?: { code?: number; msg?: string };
}

/** What axios throws. It holds the request, and so the secret. */
export interface LarkError extends NodeJS.ErrnoException {
  response?: LarkResponse;
}

export type LarkLogger = Record<'error' | 'warn' | 'info' | 'debug' | 'trace', (...parts: unknown[]) => void>;

interface Options {
  appId: string;
  appSecret: string;
  domain: string;
  logger: LarkLogger;
}

interface SocketOptions extends Options {
  handshakeTimeoutMs: number;
  wsConfig: { pingTimeout: number };
  onReady(): void;
  onError(error: Error): void;
  onReconnecting(): void;
}

interface Dispatcher {
  register(handlers: Record<string, (event: never) => Promise<void>>): Dispatcher;
}

export interface LarkClient {
  request(request: LarkRequest & { signal: AbortSignal }): Promise<unknown>;
}

interface LarkSdk {
  Client: new (options: Options & { cache: object }) => LarkClient;
  DefaultCache: new () => object;
  EventDispatcher: new (options: Pick<Options, 'logger'>) => Dispatcher;
  WSClient: new (options: SocketOptions) => {
    start(options: { eventDispatcher: Dispatcher }): Promise<void>;
    close(options: { force: boolean }): void;
  };
}

/** The SDK's own types are one file of 17 MB, which an import would make every build and lint read. */
export const lark = createRequire(import.meta.url)('@larksuiteoapi/node-sdk') as LarkSdk;
