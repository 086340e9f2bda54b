import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import type { Delta } from '#contracts/events';
import { TreeRepository } from '#read-models/repositories/treeRepository';
import { ClusterSignals } from './clusterSignals.js';
import { every, type Ticker } from './every.js';
import type { CommitSignal } from './signal.js';

/** One waiter's interest in a tree. Subscribe, then read: a change between the two is remembered. */
export class Subscription {
  private changed = false;
  private interrupted = false;
  private resume: (() => void) | undefined;

  constructor(
    /** `null` is any event. */
    readonly topic: string | null,
    readonly onDelta: ((delta: Delta) => void) | undefined,
    readonly close: () => void,
  ) {}

  wake(): void {
    this.changed = true;
    this.resume?.();
  }

  /** Ends the wait in `next`, though the tree has not changed. */
  interrupt(): void {
    this.interrupted = true;
    this.resume?.();
  }

  /** Whether it was woken within that time. */
  async next(ms: number): Promise<boolean> {
    if (!this.changed && !this.interrupted) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resume) => (timer = setTimeout((this.resume = resume), ms)));
      clearTimeout(timer);
    }
    const { changed } = this;
    this.changed = this.interrupted = false;
    return changed;
  }
}

export interface Watch {
  treeId: string;
  topic: string | null;
  /** The waiter has gone. */
  signal: AbortSignal;
  onDelta?: (delta: Delta) => void;
  /** A head up to which the waiter knows that there is nothing for it. It then waits before its first read. */
  emptyThrough?: number;
}

/** Wakes long polls and streams. A waiter holds no connection, and a lost signal costs it a second at most. */
@Injectable()
export class Watcher implements BeforeApplicationShutdown {
  closed = false;
  /** `seq` is the head up to which its waiters are known to have been told. */
  private readonly trees = new Map<string, { seq: number; waiters: Set<Subscription> }>();
  private readonly poll: Ticker;

  constructor(
    private readonly treeRepository: TreeRepository,
    signals: ClusterSignals,
  ) {
    signals.subscribe('commit', (signal) => this.onCommit(signal));
    signals.subscribe('delta', ({ treeId, delta }) => {
      for (const waiter of this.trees.get(treeId)?.waiters ?? []) waiter.onDelta?.(delta);
    });
    // An outage reaches the waiters through their own reads.
    this.poll = every(
      1000,
      () => this.checkHeads(),
      () => undefined,
    );
  }

  subscribe({ treeId, topic, signal, onDelta, emptyThrough }: Watch): Subscription {
    const tree = this.trees.get(treeId) ?? { seq: emptyThrough ?? 0, waiters: new Set() };
    const wake = (): void => subscription.wake();
    const subscription = new Subscription(topic, onDelta, () => {
      signal.removeEventListener('abort', wake);
      if (tree.waiters.delete(subscription) && tree.waiters.size === 0) this.trees.delete(treeId);
    });
    signal.addEventListener('abort', wake);
    // The others have been told of more, so no check of the head would wake this one.
    if (emptyThrough !== undefined && tree.seq > emptyThrough) wake();
    tree.waiters.add(subscription);
    this.trees.set(treeId, tree);
    return subscription;
  }

  /** Reads until the value is ready or the time is up, and answers with the last one read. */
  async until<Value>(
    watch: Watch & { seconds: number },
    read: () => Promise<Value>,
    isReady: (value: Value) => boolean,
  ): Promise<Value> {
    if (watch.seconds === 0) return read();
    const deadline = performance.now() + watch.seconds * 1000;
    const subscription = this.subscribe(watch);
    try {
      const waitsFirst = watch.emptyThrough !== undefined && !this.closed && !watch.signal.aborted;
      let inTime = !waitsFirst || (await subscription.next(watch.seconds * 1000));
      for (;;) {
        const value = await read();
        if (isReady(value) || !inTime || this.closed || watch.signal.aborted) return value;
        // On a busy tree it is woken at once, however late it is.
        inTime = (await subscription.next(deadline - performance.now())) && performance.now() < deadline;
      }
    } finally {
      subscription.close();
    }
  }

  /** Lets every waiter answer at once, so that the pod can stop. */
  beforeApplicationShutdown(): void {
    this.closed = true;
    this.poll.stop();
    for (const { waiters } of this.trees.values()) for (const waiter of waiters) waiter.wake();
  }

  private onCommit(signal: CommitSignal): void {
    const tree = this.trees.get(signal.treeId);
    if (!tree) return;
    if (signal.after === tree.seq) tree.seq = signal.seq;
    for (const waiter of tree.waiters) {
      if (waiter.topic === null || (signal.topics?.includes(waiter.topic) ?? true)) waiter.wake();
    }
  }

  private async checkHeads(): Promise<void> {
    if (this.trees.size === 0) return;
    for (const { treeId, seq } of await this.treeRepository.heads([...this.trees.keys()])) {
      const tree = this.trees.get(treeId);
      if (!tree || tree.seq >= seq) continue;
      tree.seq = seq;
      for (const waiter of tree.waiters) waiter.wake();
    }
  }
}
