/** `subagent` is the lane, `main` runs top-level turns, `announce` delivers outward. */
export type QueueName = 'subagent' | 'main' | 'announce';

/** A hint that something in Postgres is due. */
export interface Job {
  queue: QueueName;
  treeId: string;
  /** The run, or the item to deliver. */
  id: string;
  /** The `seq` that made it due, so that each wake-up is a job of its own and a re-add is not. */
  wake: number;
  /** From 1, which goes first. */
  priority: number;
  delayMs: number;
}

export type JobHandler = (job: Pick<Job, 'treeId' | 'id' | 'wake'>) => Promise<void>;

export interface Consumer {
  /** Takes no new job. Returns at once. */
  pause(): void;
  /** Resolves within a few seconds even when the backend is away. */
  close(): Promise<void>;
}

export interface Queues {
  readonly backend: 'redis' | 'postgres';
  /** Returns at once and never throws. Jobs that cannot be added are dropped: the sweeper finds their work. */
  add(jobs: readonly Job[]): void;
  /** Jobs that are waiting, delayed or active. Rejects soon when the backend is away. */
  count(queue: QueueName): Promise<number>;
  /** Sets the lane's cluster-wide size again, since Redis forgets it. Rejects soon when the backend is away. */
  assertLaneSize(): Promise<void>;
  /** The job holds its slot until `handler` settles. Consuming carries on by itself after an outage. */
  consume(queue: QueueName, concurrency: number, handler: JobHandler): Consumer;
  /** Resolves within a few seconds even when the backend is away. */
  close(): Promise<void>;
}
