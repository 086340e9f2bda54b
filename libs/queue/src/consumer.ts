import { setTimeout as sleep } from 'node:timers/promises';
import { WaitingError, Worker, type IQueueBackend, type Job, type JobProgress } from 'bullmq';
import type { Backend, JobData } from './backend.js';
import { withDeadline } from './deadline.js';
import { RETRY_MS, type OnError } from './outage.js';
import type { Consumer, JobHandler, QueueName } from './queues.js';

type Taken = Job<JobData, void>;

// What BullMQ itself returns from an empty queue, though its types do not say so.
const NO_JOB = undefined as unknown as Taken;

export interface ConsumerOptions {
  queue: QueueName;
  concurrency: number;
  leaseSeconds: number;
  handler: JobHandler;
  backend: Backend;
  onError: OnError;
}

export function startConsumer(options: ConsumerOptions): Consumer {
  const worker = new QueueWorker(options);
  let closed: Promise<void> | undefined;
  return {
    pause: () => void worker.pause(true),
    close: () => (closed ??= worker.leave()),
  };
}

/**
 * BullMQ ends a job and takes the next in one round trip, which is what refills a lane slot at once. A paused worker
 * breaks that chain, so this one passes the wake-up on to the others.
 */
class QueueWorker extends Worker<JobData, void, string, IQueueBackend, JobProgress, object> {
  private readonly inFlight = new Set<Promise<unknown>>();

  constructor(private readonly options: ConsumerOptions) {
    const leaseMs = Math.ceil(options.leaseSeconds * 1000);
    super(
      options.queue,
      (job, token) => this.handle(job, token),
      {
        connection: {},
        concurrency: options.concurrency,
        lockDuration: leaseMs,
        stalledInterval: Math.ceil(leaseMs / 4),
        // Attempts are counted in the event log, so the queue never gives up on a job.
        maxStalledCount: 2 ** 30,
        runRetryDelay: RETRY_MS,
        // Seconds that an idle worker blocks, and so the most that a lost wake-up costs.
        drainDelay: 1,
      },
      options.backend.factory,
    );
    this.on('error', options.onError);
  }

  /** Gives jobs that are ending a moment to free their slots. The others stall, and go to another worker. */
  async leave(): Promise<void> {
    const { onError } = this.options;
    await this.pause(true);
    await withDeadline('Ending the last jobs', Promise.allSettled(this.inFlight)).catch(onError);
    await withDeadline('Closing a worker', this.close(true)).catch(onError);
  }

  override processJob(job: Taken, token: string, fetchNext?: () => boolean): Promise<void | Taken> {
    const processing = super
      .processJob(job, token, fetchNext)
      .finally(() => (this.isPaused() ? this.wakeOthers() : undefined))
      .finally(() => this.inFlight.delete(processing));
    this.inFlight.add(processing);
    return processing;
  }

  protected override async moveToActive(token: string, name?: string): Promise<Taken> {
    // A worker that was paused while it blocked still comes here, having used up the wake-up.
    if (this.isPaused()) {
      await this.wakeOthers();
      return NO_JOB;
    }
    try {
      return await super.moveToActive(token, name);
    } catch (error) {
      // BullMQ waits only after a refused connection. It would hammer a Postgres that is starting up.
      this.options.onError(error);
      await sleep(RETRY_MS);
      return NO_JOB;
    }
  }

  private async handle(job: Taken, token?: string): Promise<void> {
    if (this.isPaused()) {
      // It was on its way here when the pause came.
      await job.moveToWait(token);
      throw new WaitingError();
    }
    try {
      await this.options.handler(job.data);
    } catch (error) {
      this.options.onError(error);
    }
  }

  private async wakeOthers(): Promise<void> {
    const { backend, queue, onError } = this.options;
    if (!this.closing) await backend.wakeWorkers(queue).catch(onError);
  }
}
