import type { Abortable, Answer } from './request.js';
import type { Transport } from './transport.js';

/** Under the 30 s after which many proxies drop a quiet request. */
export const LONG_POLL_SECONDS = 25;

export interface FeedOptions extends Abortable {
  /** The `seq` of the last item that you have. From the start by default. */
  after?: number;
}

type FeedName = 'readAnnouncements' | 'readReplies' | 'readToolCalls';

/** Every item of a feed, once and in order, for as long as the caller goes on. */
export async function* followFeed<Name extends FeedName, Item>(
  transport: Transport,
  name: Name,
  itemsOf: (page: Answer<Name>) => Item[],
  key: string,
  { after = 0, signal }: FeedOptions,
): AsyncGenerator<Item, never> {
  for (;;) {
    const query = { after, wait: LONG_POLL_SECONDS };
    const page = await transport.callUntilAnswered<FeedName>(name, { params: { key }, query, signal });
    for (const item of itemsOf(page as Answer<Name>)) {
      signal?.throwIfAborted();
      yield item;
    }
    after = page.nextAfter;
  }
}
