/** Best-effort broadcast of small JSON values to every pod. A lost signal may cost latency, and nothing else. */
export interface Signals<Signal> {
  /** Listeners in this process hear it at once; other pods get it in a batch. Never throws or waits. */
  publish(signal: Signal): void;
  /** Returns the way to unsubscribe. */
  subscribe(listener: (signal: Signal) => void): () => void;
  close(): Promise<void>;
}
