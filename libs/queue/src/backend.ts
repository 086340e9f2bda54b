import type { BackendFactory, IQueueBackend } from 'bullmq';
import type { QueueName, Queues } from './queues.js';

/** The connections that all queues and workers of one process share. */
export interface Backend {
  readonly name: Queues['backend'];
  /** Brings its own connection, and ignores the one in BullMQ's options. */
  readonly factory: BackendFactory<IQueueBackend, object>;
  /** Settles after one attempt to reach the server and prepare it. */
  connect(): Promise<void>;
  /** Makes an idle worker, on any pod, look for a job. */
  wakeWorkers(queue: QueueName): Promise<void>;
  close(): Promise<void>;
}

/** What a queue keeps of a job. */
export interface JobData {
  treeId: string;
  id: string;
  wake: number;
}
