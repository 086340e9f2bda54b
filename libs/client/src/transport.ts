import type { EndpointName } from '#contracts/endpoints';
import type { Problem } from '#contracts/problems';
import { backOff } from './backoff.js';
import { hasCode, isOutage, OffshootError } from './errors.js';
import { prepare, type Answer, type InputArgument, type PreparedRequest } from './request.js';

export interface OffshootOptions {
  /** `OFFSHOOT_URL` by default, else `http://127.0.0.1:7420`. */
  url?: string;
  /** `OFFSHOOT_API_KEY` by default. */
  apiKey?: string;
  /** How often a call is repeated while the server is away: 8 by default. Waits and feeds never give up. */
  retries?: number;
  /** How long the server may stay silent, beyond any `wait`, before it counts as away: 60 by default. */
  timeoutSeconds?: number;
  /** Hears of each failed attempt that will be repeated. */
  onRetry?: (error: OffshootError) => void;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** A timer that is set for longer fires at once. */
const MAX_TIMER_SECONDS = 2_147_483;

const environment = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env ?? {};

/** HTTP to one server with one key. */
export class Transport {
  readonly url: string;
  readonly #apiKey: string;
  readonly #options: OffshootOptions;

  constructor(options: OffshootOptions) {
    this.url = (options.url ?? (environment.OFFSHOOT_URL || 'http://127.0.0.1:7420')).replace(/\/$/, '');
    this.#apiKey = (options.apiKey ?? environment.OFFSHOOT_API_KEY ?? '').trim();
    this.#options = options;
    if (!/^https?:\/\//i.test(this.url) || !URL.canParse(this.url)) {
      throw new OffshootError('invalid_request', `The server's URL must be http://… or https://…, not "${this.url}"`);
    }
    if (!this.#apiKey) throw new OffshootError('unauthorized', 'No API key: pass apiKey, or set OFFSHOOT_API_KEY');
    if (/[^ -~]/.test(this.#apiKey)) throw new OffshootError('unauthorized', 'The API key must be one line of ASCII');
  }

  async call<Name extends EndpointName>(name: Name, ...[input]: InputArgument<Name>): Promise<Answer<Name>> {
    return this.send(prepare(name, input), this.#options.retries ?? 8) as Promise<Answer<Name>>;
  }

  /** Like `call`, but outlasts any outage and any rate limit. */
  async callUntilAnswered<Name extends EndpointName>(
    name: Name,
    ...[input]: InputArgument<Name>
  ): Promise<Answer<Name>> {
    return this.send(prepare(name, input), Infinity) as Promise<Answer<Name>>;
  }

  /** Waits before the next attempt after an outage or a rate limit, and throws any other error. */
  async recover(error: unknown, retry: number, signal?: AbortSignal): Promise<void> {
    if (!isOutage(error) && !hasCode(error, 'rate_limited')) throw error;
    this.#options.onRetry?.(error);
    await backOff(retry, error, signal);
  }

  /** One attempt. Yields the body of a successful answer as it arrives. */
  async *read(request: PreparedRequest, onOpen?: (response: Response) => void): AsyncGenerator<string, void> {
    const decoder = new TextDecoder();
    for await (const bytes of this.readBytes(request, onOpen)) yield decoder.decode(bytes, { stream: true });
  }

  async *readBytes(
    request: PreparedRequest,
    onOpen?: (response: Response) => void,
  ): AsyncGenerator<Uint8Array<ArrayBuffer>, void> {
    const { method, path, body, signal, waitSeconds } = request;
    const { fetch = globalThis.fetch, timeoutSeconds = 60 } = this.#options;
    const headers = new Headers({ ...request.headers, authorization: `Bearer ${this.#apiKey}` });
    const timeout = new AbortController();
    const either = signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal;
    const silence = Math.min(waitSeconds + timeoutSeconds, MAX_TIMER_SECONDS);

    const withTimeout = async <Value>(pending: Promise<Value>): Promise<Value> => {
      const timer = setTimeout(() => timeout.abort(new Error(`silent for ${silence} s`)), silence * 1000);
      try {
        return await pending;
      } catch (cause) {
        signal?.throwIfAborted();
        throw new OffshootError('unreachable', `No answer from Offshoot at ${this.url}: ${reason(cause)}`, { cause });
      } finally {
        clearTimeout(timer);
      }
    };

    const response = await withTimeout(fetch(this.url + path, { method, headers, body, signal: either }));
    if (!response.ok) throw this.refusal(response, await withTimeout(response.text()));
    const reader = (response.body as ReadableStream<Uint8Array<ArrayBuffer>> | null)?.getReader();
    try {
      onOpen?.(response);
      while (reader) {
        const { done, value } = await withTimeout(reader.read());
        if (done) return;
        yield value;
      }
    } finally {
      // Frees the connection when the caller stops early. It rejects only with an error that was already thrown.
      reader?.cancel().catch(() => undefined);
    }
  }

  /** An answer from something other than Offshoot, such as a proxy. */
  unexpected({ status, headers }: Response): OffshootError {
    const message = `${this.url} answered ${status} with ${mediaType(headers) || 'no content type'}, not as Offshoot does`;
    return new OffshootError('unexpected_answer', message, { status });
  }

  private async send(request: PreparedRequest, retries: number): Promise<unknown> {
    for (let retry = 0; ; retry++) {
      try {
        return await this.attempt(request);
      } catch (error) {
        // A caller who can give up hears of a rate limit at once.
        if (retry >= retries || (retries < Infinity && !isOutage(error))) throw error;
        await this.recover(error, retry, request.signal);
      }
    }
  }

  private async attempt(request: PreparedRequest): Promise<unknown> {
    let response!: Response;
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    for await (const chunk of this.readBytes(request, (opened) => (response = opened))) chunks.push(chunk);
    const type = mediaType(response.headers);
    const content = new Blob(chunks, { type });
    if (response.headers.has('content-disposition')) return content;
    const text = await content.text();
    if (response.status === 204) return null;
    if (type === 'application/json') return JSON.parse(text);
    if (type === 'text/plain' || type === 'application/x-ndjson') return text;
    throw this.unexpected(response);
  }

  private refusal(response: Response, text: string): OffshootError {
    if (mediaType(response.headers) !== 'application/problem+json') return this.unexpected(response);
    const { code, detail } = JSON.parse(text) as Problem;
    const retryAfterSeconds = Number(response.headers.get('retry-after')) || undefined;
    const requestId = response.headers.get('x-request-id');
    return new OffshootError(code, detail, { status: response.status, retryAfterSeconds, requestId });
  }
}

export const mediaType = (headers: Headers): string => headers.get('content-type')?.split(';')[0] ?? '';

/** Node's fetch says only "fetch failed", and keeps the reason in `cause`. */
const reason = (error: unknown): string =>
  error instanceof Error ? (error.cause !== undefined && reason(error.cause)) || error.message : String(error);
