import { backOff } from './backoff.js';
import { isOutage } from './errors.js';
import { prepare, type Abortable } from './request.js';
import type { Transport } from './transport.js';

export interface LogOptions extends Abortable {
  /** Go on until the run ends. */
  follow?: boolean;
}

export async function* lines(chunks: AsyncIterable<string>): AsyncGenerator<string, void> {
  let partial = '';
  for await (const chunk of chunks) {
    const [first, ...others] = chunk.split('\n');
    partial += first;
    for (const next of others) {
      yield partial;
      partial = next;
    }
  }
  if (partial) yield partial;
}

/** A log only grows, so a new connection skips as many lines as were already given. */
export async function* followLog(
  transport: Transport,
  id: string,
  { follow = false, signal }: LogOptions,
): AsyncGenerator<string, void> {
  let given = 0;
  for (let retry = 0; ; retry++) {
    // A server that shuts down also ends the stream: only a log that was opened after the run's end is surely whole.
    const whole = !follow || (await transport.callUntilAnswered('getRun', { params: { id }, signal })).endedAt !== null;
    const request = prepare('readRunLog', { params: { id }, query: { follow }, signal });
    let position = 0;
    try {
      for await (const line of lines(transport.read(request))) {
        signal?.throwIfAborted();
        if (++position <= given) continue;
        given = position;
        retry = 0;
        yield line;
      }
      if (whole) return;
    } catch (error) {
      // A log has no pings, so a quiet run times it out. If the server is away, the next call says so.
      if (!whole && position > 0 && isOutage(error)) await backOff(retry, error, signal);
      else await transport.recover(error, retry, signal);
    }
  }
}
