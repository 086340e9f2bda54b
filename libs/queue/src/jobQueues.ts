import { InjectQueue } from '@nestjs/bullmq';
import { Inject, Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Queue, type BulkJobOptions } from 'bullmq';
import { CONFIG, type PodConfig } from '#config/configModule';
import { withDeadline } from './deadline.js';
import { Outbox } from './outbox.js';
import { QueueConnection } from './queueConnection.js';
import type { Job, JobData, QueueName } from './queues.js';

const LOWEST_PRIORITY = 2 ** 21 - 1;

interface BullJob {
  name: string;
  data: JobData;
  opts: BulkJobOptions;
}

/** Adds and counts jobs. The processors in apps/worker take them. */
@Injectable()
export class JobQueues implements OnModuleInit, OnApplicationShutdown {
  private readonly queues: Record<QueueName, { queue: Queue<JobData>; outbox: Outbox<Job> }>;
  private laneIsSized = false;

  constructor(
    @InjectQueue('subagent') subagent: Queue<JobData>,
    @InjectQueue('main') main: Queue<JobData>,
    @InjectQueue('announce') announce: Queue<JobData>,
    @Inject(QueueConnection) private readonly connection: QueueConnection,
    @Inject(CONFIG) private readonly config: PodConfig,
  ) {
    const withOutbox = (queue: Queue<JobData>): { queue: Queue<JobData>; outbox: Outbox<Job> } => ({
      queue: queue.on('error', connection.onError),
      outbox: new Outbox('Adding jobs', (jobs) => this.send(queue, jobs.map(toBullJob)), connection.onError),
    });
    this.queues = { subagent: withOutbox(subagent), main: withOutbox(main), announce: withOutbox(announce) };
  }

  /** The pod starts even while the queues' server is away. */
  async onModuleInit(): Promise<void> {
    await this.connection
      .connect()
      .then(() => this.assertLaneSize())
      .catch(this.connection.onError);
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all(Object.values(this.queues).map(({ outbox }) => outbox.close()));
  }

  /** Returns at once and never throws. Jobs that cannot be added are dropped: the sweeper finds their work. */
  add(jobs: readonly Job[]): void {
    for (const job of jobs) this.queues[job.queue].outbox.push(job);
  }

  /** Puts the lane's jobs for these runs ahead of all that have a priority. Rejects soon when the server is away. */
  async moveToFront(runs: readonly JobData[]): Promise<void> {
    if (runs.length === 0) return;
    const { queue } = this.queues.subagent;
    const jobs = runs.map((run) => ({ name: queue.name, data: { ...run, isAdmitted: true }, opts: optionsOf(run) }));
    // A job that a worker holds is neither removed nor added again.
    const removing = Promise.all(runs.map((run) => queue.remove(jobIdOf(run))));
    await withDeadline(
      'Admitting jobs',
      removing.then(() => this.send(queue, jobs)),
    );
  }

  /** Likewise, but leaves alone a job that was moved before: adding it again would forget how often it has stalled. */
  async keepAtFront(runs: readonly JobData[]): Promise<void> {
    const { queue } = this.queues.subagent;
    const jobs = await withDeadline('Reading jobs', Promise.all(runs.map((run) => queue.getJob(jobIdOf(run)))));
    await this.moveToFront(runs.filter((_, index) => !jobs[index]?.data.isAdmitted));
  }

  countAtFront(): Promise<number> {
    return withDeadline('Counting jobs', this.queues.subagent.queue.getJobCountByTypes('wait'));
  }

  /** Jobs that are waiting, delayed or active. Rejects soon when the server is away. */
  count(name: QueueName): Promise<number> {
    const { queue } = this.queues[name];
    return withDeadline('Counting jobs', queue.getJobCountByTypes('waiting', 'prioritized', 'delayed', 'active'));
  }

  /** Sets the lane's cluster-wide size again, since Redis forgets it. Rejects soon when the server is away. */
  async assertLaneSize(): Promise<void> {
    const { maxConcurrent } = this.config.settings.subagents;
    await withDeadline('Sizing the lane', this.queues.subagent.queue.setGlobalConcurrency(maxConcurrent));
    this.laneIsSized = true;
  }

  private async send(queue: Queue<JobData>, jobs: BullJob[]): Promise<void> {
    const isLane = queue === this.queues.subagent.queue;
    if (isLane && !this.laneIsSized) await this.assertLaneSize();
    // Redis may have been wiped at any moment. The size travels just ahead of the jobs on the same connection, so it
    // costs no round trip and the jobs never find the lane without it.
    await Promise.all([isLane && this.connection.isVolatile ? this.assertLaneSize() : null, addAll(queue, jobs)]);
  }
}

/** A bulk add makes a pipeline, which takes longer than a lone job's whole trip. */
function addAll(queue: Queue<JobData>, jobs: BullJob[]): Promise<unknown> {
  const [only] = jobs;
  return only && jobs.length === 1 ? queue.add(only.name, only.data, only.opts) : queue.addBulk(jobs);
}

// BullMQ refuses ':' in an id.
const jobIdOf = ({ treeId, id, wake }: JobData): string => [treeId, id, wake].map(encodeURIComponent).join('/');

// A job that is kept would swallow every later add of its id.
const optionsOf = (job: JobData): BulkJobOptions => ({
  jobId: jobIdOf(job),
  removeOnComplete: true,
  removeOnFail: true,
});

function toBullJob({ queue, treeId, id, wake, priority, delayMs }: Job): BullJob {
  const data = { treeId, id, wake };
  const opts = {
    priority: Math.min(Math.max(Math.round(priority), 1), LOWEST_PRIORITY),
    delay: Math.max(Math.ceil(delayMs), 0),
    ...optionsOf(data),
  };
  return { name: queue, data, opts };
}
