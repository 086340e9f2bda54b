import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { clock } from '#clock/clock';
import { tryParseJson } from '#domain/json';
import { causeOf } from '#domain/text/causeOf';
import { MAX_TIMER_MS } from '#domain/time';
import { AttemptError } from './attemptError.js';
import { httpError, streamError } from './providerErrors.js';
import { MAX_REPLY_CHARS, type ReplyBuilder } from './replyBuilder.js';
import { UnreadableFrame } from './wire/frames.js';
import type { FrameReader } from './wire/wireFormat.js';

const MAX_ERROR_CHARS = 64_000;
/** The last frame of the Responses format repeats the whole reply. */
const MAX_FRAME_CHARS = 4 * MAX_REPLY_CHARS;

type Headers = Record<string, string | string[] | undefined>;

export interface StreamRequest {
  url: URL;
  headers: Record<string, string>;
  body: Buffer;
  timeoutSeconds: number;
  signal: AbortSignal;
}

/**
 * Posts a request and feeds its events to `read`. Resolves when the stream is over, whole or not: the reply knows which.
 * It uses undici's lowest level, which makes no stream objects and follows no redirects.
 */
export function readEventStream(
  dispatcher: Dispatcher,
  request: StreamRequest,
  read: FrameReader,
  reply: ReplyBuilder,
): Promise<void> {
  const { url, headers, body, timeoutSeconds, signal } = request;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const decoder = new StringDecoder();
    let connection: Dispatcher.DispatchController | undefined;
    let stopped: Error | undefined;
    let errorResponse: { status: number; headers: Headers; text: string } | undefined;
    let charsSinceFrame = 0;
    let streaming = false;
    let done = false;

    // Only content restarts the clock: pings would keep a dead call alive for ever.
    const timer = setTimeout(onSilence, Math.min(timeoutSeconds * 1000, MAX_TIMER_MS));
    const onAbort = (): void => stop(signal.reason as Error);
    signal.addEventListener('abort', onAbort);

    function release(): void {
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
    }

    function onSilence(): void {
      // A finished reply is kept even if its last frame never comes.
      if (reply.finish !== null) resolve();
      stop(new AttemptError('timed_out', `no output for ${timeoutSeconds} s`));
    }

    function stop(reason: Error): void {
      stopped = reason;
      release();
      reject(reason);
      connection?.abort(reason);
    }

    const parser = createParser({
      onEvent({ data }) {
        charsSinceFrame = 0;
        if (data && !done) done = read(data);
      },
    });

    function readText(text: string): void {
      if (errorResponse) {
        errorResponse.text += text;
        if (errorResponse.text.length > MAX_ERROR_CHARS) throw errorOf(errorResponse);
        return;
      }
      charsSinceFrame += text.length;
      if (charsSinceFrame > MAX_FRAME_CHARS)
        throw new AttemptError('refused', `a frame is over ${MAX_FRAME_CHARS} characters`);
      const sizeBefore = reply.size;
      parser.feed(text);
      if (done) resolve();
      else if (reply.size > sizeBefore) timer.refresh();
    }

    function readLastFrame(): void {
      try {
        parser.feed('\n\n');
      } catch (error) {
        // Half a frame is a stream that was cut.
        if (!(error instanceof UnreadableFrame)) stop(error as Error);
      }
    }

    function end(error?: Error): void {
      release();
      if (errorResponse) reject(errorOf(errorResponse));
      else if (!error || reply.finish !== null) resolve();
      else reject(new AttemptError(streaming ? 'interrupted' : 'unavailable', `connection failed: ${causeOf(error)}`));
    }

    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method: 'POST', headers, body },
      {
        onRequestStart(controller) {
          connection = controller;
          if (stopped) controller.abort(stopped);
        },
        onResponseStart(_controller, status, responseHeaders) {
          streaming = status === 200 && !/json|html/.test(String(responseHeaders['content-type']));
          errorResponse = streaming ? undefined : { status, headers: responseHeaders, text: '' };
        },
        onResponseData(_controller, chunk) {
          try {
            if (!done && !stopped) readText(decoder.write(chunk));
          } catch (error) {
            stop(error as Error);
          }
        },
        onResponseEnd() {
          // Some servers leave out the blank line after the last frame.
          if (!errorResponse && !done && !stopped) readLastFrame();
          end();
        },
        onResponseError: (_controller, error) => end(error),
      },
    );
  });
}

function errorOf({ status, headers, text }: { status: number; headers: Headers; text: string }): AttemptError {
  if (status >= 400) return httpError(status, text, retryAfterMs(headers));
  const body = tryParseJson(text);
  if (status === 200 && body && typeof body === 'object' && 'error' in body && body.error) return streamError(body);
  const found = status >= 300 ? `a redirect to ${String(headers.location)}` : text;
  return new AttemptError(
    'not_served',
    `HTTP ${status} is not an event stream, so check the provider's baseUrl and api: ${found}`,
  );
}

function retryAfterMs(headers: Headers): number | null {
  const after = String(headers['retry-after']);
  const readings = [Number(headers['retry-after-ms']), Number(after) * 1000, Date.parse(after) - clock.now()];
  return readings.find((ms) => ms >= 0) ?? null;
}
