/** Carries text to every pod, the sender too, and reconnects by itself. */
export interface Broadcast {
  readonly maxBytes: number;
  /** Settles after the first attempt to listen. */
  readonly listening: Promise<unknown>;
  send(messages: string[]): Promise<unknown>;
  close(): Promise<void>;
}
