import { Processor, WorkerHost } from '@nestjs/bullmq';
import { NestFactory } from '@nestjs/core';
import type { Logger } from 'pino';
import { onTestFinished } from 'vitest';
import { ConfigModule, type PodConfig } from '#config/configModule';
import { LoggerModule } from '#observability/loggerModule';
import { JobQueues } from '#queue/jobQueues';
import { QueueModule } from '#queue/queueModule';
import { QUEUE_NAMES, type JobData, type QueueName } from '#queue/queues';
import type { ActiveJob, QueueWorker } from '#queue/queueWorker';

type Handler = (job: JobData, active: ActiveJob) => Promise<void>;

export interface QueueOptions {
  redisUrl: string | null;
  databaseUrl: string;
  leaseSeconds?: number;
}

function processorFor(queue: QueueName) {
  class TestProcessor extends WorkerHost<QueueWorker> {
    handler?: Handler;

    process(job: ActiveJob): Promise<void> {
      return this.handler!(job.data, job);
    }

    onModuleDestroy(): Promise<void> {
      return this.worker.close();
    }
  }
  Processor(queue)(TestProcessor);
  return TestProcessor;
}

/** A Nest application with the queues, a lane of two, and an idle processor on each queue. It ends with the test. */
export async function openQueues({ leaseSeconds = 60, ...urls }: QueueOptions) {
  const errors: unknown[] = [];
  const config = { ...urls, cluster: { leaseSeconds }, settings: { subagents: { maxConcurrent: 2 } } } as PodConfig;
  const logger = { warn: ({ err }: { err: unknown }) => void errors.push(err) } as Logger;
  const processors = new Map(QUEUE_NAMES.map((queue) => [queue, processorFor(queue)]));
  const app = await NestFactory.createApplicationContext(
    {
      module: class TestModule {},
      imports: [ConfigModule.forRoot(config), LoggerModule.forRoot(logger), QueueModule],
      providers: [...processors.values()],
    },
    { logger: false, abortOnError: false },
  );
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= app.close());
  onTestFinished(close);
  const consume = (queue: QueueName, concurrency: number, handler: Handler): QueueWorker => {
    const { worker } = Object.assign(app.get(processors.get(queue)!), { handler });
    worker.start(concurrency);
    return worker;
  };
  return Object.assign(app.get(JobQueues), { app, errors, consume, close });
}
