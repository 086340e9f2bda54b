import { createRedisBackend, QueueKeys } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Backend } from './backend.js';
import { withDeadline } from './deadline.js';
import type { OnError } from './outage.js';
import { redisClient } from './redisClient.js';

/** One connection to add jobs, one for all workers, and one more for each worker to block on. */
export function redisBackend(url: string, onError: OnError): Backend {
  const producer = redisClient(url, 'fail', onError);
  let consumer: Redis | undefined;
  return {
    name: 'redis',
    factory(name, options, kind) {
      const connection = kind?.withBlockingConnection
        ? { connection: (consumer ??= redisClient(url, 'wait', onError)) }
        : // BullMQ would remember a failed greeting for good, so the producer makes none.
          { connection: producer, skipWaitingForReady: true, skipVersionCheck: true };
      return createRedisBackend(name, { ...options, ...connection }, kind);
    },
    async connect() {
      await withDeadline('Reaching Redis', producer.ping());
    },
    async wakeWorkers(queue) {
      // Idle workers block on this set.
      await producer.zadd(new QueueKeys().toKey(queue, 'marker'), 0, '0');
    },
    close() {
      producer.disconnect();
      consumer?.disconnect();
      return Promise.resolve();
    },
  };
}
