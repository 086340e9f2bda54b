import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Delta } from '#contracts/events';
import type { StoredEvent } from '#domain/events/event';
import { OffshootError } from './errors.js';
import type { FeedOptions } from './feeds.js';
import { prepare } from './request.js';
import { mediaType, type Transport } from './transport.js';

export interface EventOptions extends FeedOptions {
  /** Hears text as models write it, in order with the events. Deltas are not stored, so an outage loses some. */
  onDelta?: (delta: Delta) => void;
  onConnection?: (state: 'live' | 'reconnecting') => void;
}

/** Every event of a tree, once and in order, across dropped connections. */
export async function* followEvents(
  transport: Transport,
  key: string,
  { after = 0, signal, onDelta, onConnection }: EventOptions,
): AsyncGenerator<StoredEvent, never> {
  let retry = 0;
  const onOpen = (response: Response): void => {
    if (mediaType(response.headers) !== 'text/event-stream') throw transport.unexpected(response);
    retry = 0;
    onConnection?.('live');
  };
  for (;;) {
    const request = prepare('readEvents', { params: { key }, query: { after, deltas: onDelta && true }, signal });
    const messages: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => messages.push(message) });
    try {
      for await (const chunk of transport.read({ ...request, headers: { accept: 'text/event-stream' } }, onOpen)) {
        parser.feed(chunk);
        for (const { event: name, data } of messages.splice(0)) {
          signal?.throwIfAborted();
          if (name === 'delta') onDelta?.(JSON.parse(data) as Delta);
          if (name !== undefined) continue;
          const event = JSON.parse(data) as StoredEvent;
          after = event.seq;
          yield event;
        }
      }
      throw new OffshootError('unreachable', `Offshoot at ${transport.url} ended the event stream`);
    } catch (error) {
      signal?.throwIfAborted();
      onConnection?.('reconnecting');
      await transport.recover(error, retry++, signal);
    }
  }
}
