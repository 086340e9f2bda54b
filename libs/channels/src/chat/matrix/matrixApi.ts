import { MatrixHttpApi, Method } from 'matrix-js-sdk/lib/http-api/index.js';
import { HTTPError, MatrixError } from 'matrix-js-sdk/lib/http-api/errors.js';
import { TypedEventEmitter } from 'matrix-js-sdk/lib/models/typed-event-emitter.js';
import type { MatrixConfig } from '#config/schema/chat';
import { MessageRejected } from '../../channel.js';
import type { OutgoingFile } from '../bot.js';
import { createFetch, download, refusalOf, unreachable } from '../http.js';
import { linkedSignal } from '../signals.js';

const TIMEOUT_MS = 60_000;

/** A path with its values encoded. */
export const path = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

interface MediaConfig {
  'm.upload.size'?: number;
}

interface Request {
  query?: Record<string, string | undefined>;
  body?: object;
  prefix?: string;
  headers?: Record<string, string>;
}

/**
 * The client-server API, on the HTTP layer of matrix-js-sdk. Its `MatrixClient` runs a sync loop that moves on before
 * listeners are done, so a message could not be committed before it is confirmed.
 */
export class MatrixApi {
  private readonly fetchUntil = createFetch();

  constructor(private readonly config: MatrixConfig) {}

  get<Answer>(path: string, signal: AbortSignal, query?: Request['query']): Promise<Answer> {
    return this.request(Method.Get, path, signal, { query });
  }

  post<Answer>(path: string, signal: AbortSignal): Promise<Answer> {
    return this.request(Method.Post, path, signal, { body: {} });
  }

  /** The homeserver answers a repeat of the transaction with the event that it made the first time. */
  async send(roomId: string, transaction: string, content: object, signal: AbortSignal): Promise<string> {
    // With this present and empty, no word of the body notifies anyone.
    const body = { ...content, 'm.mentions': {} };
    const route = path`/rooms/${roomId}/send/m.room.message/${transaction}`;
    return (await this.request<{ event_id: string }>(Method.Put, route, signal, { body })).event_id;
  }

  async isEncrypted(roomId: string, signal: AbortSignal): Promise<boolean> {
    try {
      await this.get(path`/rooms/${roomId}/state/m.room.encryption/`, signal);
      return true;
    } catch (error) {
      if (error instanceof MessageRejected && error.cause === 404) return false;
      throw error;
    }
  }

  /** Resolves with its `mxc://` URI. */
  async upload({ name, mediaType, bytes }: OutgoingFile, signal: AbortSignal): Promise<string> {
    await this.assertWithinLimit(bytes.length, signal);
    const upload = {
      prefix: '/_matrix/media/v3',
      query: { filename: name },
      headers: { 'Content-Type': mediaType },
      body: bytes,
    };
    return (await this.request<{ content_uri: string }>(Method.Post, '/upload', signal, upload)).content_uri;
  }

  /** A sender chooses the URI, so it only ever names media on the bot's own homeserver's API. */
  download(uri: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const [, server, id] = /^mxc:\/\/([\w[][\w.:[\]-]*)\/([\w-]+)$/.exec(uri) ?? [];
    if (!server || !id) return Promise.reject(new MessageRejected('it has no mxc:// address', { isFinal: true }));
    const { homeserver, accessToken } = this.config;
    const url = homeserver + path`/_matrix/client/v1/media/download/${server}/${id}`;
    const headers = { authorization: `Bearer ${accessToken}` };
    return download('Matrix', this.fetchUntil(signal)(url, { headers }), signal);
  }

  /** Synapse drops the connection of an upload that is far too large, which would pass for an outage. */
  private async assertWithinLimit(size: number, signal: AbortSignal): Promise<void> {
    const prefix = '/_matrix/client/v1';
    // A homeserver need not say.
    const config = await this.request<MediaConfig>(Method.Get, '/media/config', signal, { prefix }).catch(() => null);
    const limit = config?.['m.upload.size'] ?? Infinity;
    if (size <= limit) return;
    throw new MessageRejected(`it has ${size} bytes, and the homeserver takes ${limit}`, { isFinal: true });
  }

  private async request<Answer>(
    method: Method,
    path: string,
    signal: AbortSignal,
    { query, body, prefix = '/_matrix/client/v3', headers }: Request,
  ): Promise<Answer> {
    const { homeserver: baseUrl, accessToken } = this.config;
    const over = linkedSignal(signal, TIMEOUT_MS);
    // The library's own error leaves out why a request failed.
    let cause: unknown;
    const fetchFn: typeof fetch = (url, init) =>
      this.fetchUntil(over.signal)(url, init).catch((error: unknown) => {
        throw (cause = error);
      });
    const http = new MatrixHttpApi(new TypedEventEmitter(), { baseUrl, prefix, accessToken, fetchFn, onlyData: true });
    try {
      return await http.authedRequest<Answer>(method, path, query, body, { headers, priority: undefined });
    } catch (error) {
      if (!(error instanceof HTTPError) || !error.httpStatus) throw unreachable('Matrix', cause ?? error, over.signal);
      const detail = error instanceof MatrixError ? `${error.errcode} ${error.data.error}` : '';
      const refusal = refusalOf('Matrix', error.httpStatus, detail, error.getRetryAfterMs());
      throw Object.assign(refusal, { cause: error.httpStatus });
    } finally {
      over.release();
    }
  }
}
