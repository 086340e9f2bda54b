import { Queue, type BulkJobOptions, type IQueueBackend } from 'bullmq';
import type { Backend, JobData } from './backend.js';
import { Batcher } from './batcher.js';
import { startConsumer } from './consumer.js';
import { withDeadline } from './deadline.js';
import { withoutRepeats, type OnError } from './outage.js';
import type { Consumer, Job, JobHandler, QueueName, Queues } from './queues.js';

export interface QueueOptions {
  /** Null keeps the queues in Postgres. */
  redisUrl: string | null;
  databaseUrl: string;
  laneSize: number;
  leaseSeconds: number;
  /** Hears of outages and of handlers that reject. A cause that repeats is reported twice a minute. */
  onError: OnError;
}

type BullQueue = Queue<JobData, void, string, JobData, void, string, IQueueBackend, object>;

const LOWEST_PRIORITY = 2 ** 21 - 1;

/** Opens even while the backend is away. */
export async function openQueues(options: QueueOptions): Promise<Queues> {
  const onError = withoutRepeats(options.onError);
  const backend = options.redisUrl
    ? (await import('./redisBackend.js')).redisBackend(options.redisUrl, onError)
    : (await import('./postgresBackend.js')).postgresBackend(options.databaseUrl, onError);
  const queues = new BullQueues(backend, { ...options, onError });
  await backend
    .connect()
    .then(() => queues.assertLaneSize())
    .catch(onError);
  return queues;
}

class BullQueues implements Queues {
  readonly backend: Queues['backend'];
  private readonly queues: Record<QueueName, { bull: BullQueue; outbox: Batcher<Job> }>;
  private readonly consumers: Consumer[] = [];
  private laneIsSized = false;
  private closed: Promise<void> | undefined;

  constructor(
    private readonly connections: Backend,
    private readonly options: QueueOptions,
  ) {
    this.backend = connections.name;
    this.queues = { subagent: this.open('subagent'), main: this.open('main'), announce: this.open('announce') };
  }

  add(jobs: readonly Job[]): void {
    for (const job of jobs) this.queues[job.queue].outbox.push(job);
  }

  count(queue: QueueName): Promise<number> {
    const { bull } = this.queues[queue];
    return withDeadline('Counting jobs', bull.getJobCountByTypes('waiting', 'prioritized', 'delayed', 'active'));
  }

  async assertLaneSize(): Promise<void> {
    await withDeadline('Sizing the lane', this.queues.subagent.bull.setGlobalConcurrency(this.options.laneSize));
    this.laneIsSized = true;
  }

  consume(queue: QueueName, concurrency: number, handler: JobHandler): Consumer {
    const { leaseSeconds, onError } = this.options;
    const consumer = startConsumer({ queue, concurrency, handler, leaseSeconds, onError, backend: this.connections });
    this.consumers.push(consumer);
    return consumer;
  }

  close(): Promise<void> {
    return (this.closed ??= this.shutDown());
  }

  private open(name: QueueName): { bull: BullQueue; outbox: Batcher<Job> } {
    const { onError } = this.options;
    // Nobody reads BullMQ's event stream, and it cannot be switched off.
    const options = { connection: {}, streams: { events: { maxLen: 100 } } };
    const bull: BullQueue = new Queue(name, options, this.connections.factory);
    bull.on('error', onError);
    return { bull, outbox: new Batcher('Adding jobs', (jobs) => this.send(name, jobs), onError) };
  }

  private async send(name: QueueName, jobs: Job[]): Promise<void> {
    const isLane = name === 'subagent';
    if (isLane && !this.laneIsSized) await this.assertLaneSize();
    // Redis may have been wiped at any moment. The size travels just ahead of the jobs on the same connection, so it
    // costs no round trip and the jobs never find the lane without it.
    await Promise.all([
      isLane && this.backend === 'redis' ? this.assertLaneSize() : null,
      this.queues[name].bull.addBulk(jobs.map(toBullJob)),
    ]);
  }

  private async shutDown(): Promise<void> {
    const queues = Object.values(this.queues);
    await Promise.all([...this.consumers, ...queues.map(({ outbox }) => outbox)].map((part) => part.close()));
    const closing = Promise.allSettled(queues.map(({ bull }) => bull.close())).then(() => this.connections.close());
    await withDeadline('Closing the queues', closing).catch(this.options.onError);
  }
}

function toBullJob({ queue, treeId, id, wake, priority, delayMs }: Job): {
  name: string;
  data: JobData;
  opts: BulkJobOptions;
} {
  return {
    name: queue,
    data: { treeId, id, wake },
    opts: {
      // BullMQ refuses ':' in an id.
      jobId: [treeId, id, wake].map(encodeURIComponent).join('/'),
      priority: Math.min(Math.max(Math.round(priority), 1), LOWEST_PRIORITY),
      delay: Math.max(Math.ceil(delayMs), 0),
      // A job that is kept would swallow every later add of its id.
      removeOnComplete: true,
      removeOnFail: true,
    },
  };
}
