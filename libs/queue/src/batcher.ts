import { setImmediate as endOfTurn } from 'node:timers/promises';
import { withDeadline } from './deadline.js';
import type { OnError } from './outage.js';

const LARGEST_BATCH = 1000;

/**
 * Sends items in order and waits on no timer: the first leaves in this turn of the event loop, and those that arrive
 * while it is on its way share the next trip. When a trip fails, all that waits is dropped, so an outage piles up nothing.
 */
export class Batcher<Item> {
  private waiting: Item[] = [];
  private sending: Promise<void> | null = null;
  private closed = false;

  constructor(
    private readonly what: string,
    private readonly send: (items: Item[]) => Promise<unknown>,
    private readonly onError: OnError,
  ) {}

  push(item: Item): void {
    if (this.closed) return;
    this.waiting.push(item);
    this.sending ??= this.drain();
  }

  /** Takes no more, and resolves once the rest is sent or dropped. */
  async close(): Promise<void> {
    this.closed = true;
    await this.sending;
  }

  private async drain(): Promise<void> {
    await endOfTurn();
    try {
      while (this.waiting.length > 0) await withDeadline(this.what, this.send(this.waiting.splice(0, LARGEST_BATCH)));
    } catch (error) {
      this.waiting = [];
      this.onError(error);
    } finally {
      this.sending = null;
    }
  }
}
