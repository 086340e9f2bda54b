import { Redis } from 'ioredis';
import type { Config } from '#config/config';
import type { Finding } from './finding.js';

const DEADLINE_MS = 10_000;

async function readInfo(url: string): Promise<string> {
  const timeouts = { connectTimeout: DEADLINE_MS, commandTimeout: DEADLINE_MS };
  const redis = new Redis(url, { lazyConnect: true, retryStrategy: () => null, ...timeouts });
  // A failed command says only that the connection is closed.
  let cause: NodeJS.ErrnoException | undefined;
  redis.on('error', (error) => (cause ??= error));
  try {
    await redis.connect();
    return await redis.info();
  } catch (error) {
    const { message, code } = cause ?? (error as NodeJS.ErrnoException);
    throw new Error(`REDIS_URL cannot be used: ${message || code}`, { cause: error });
  } finally {
    if (redis.status !== 'end') redis.disconnect();
  }
}

export async function* checkRedis({ redisUrl }: Config): AsyncGenerator<Finding> {
  if (!redisUrl) {
    yield { is: 'ok', text: 'not used: the queues are in Postgres' };
    return;
  }
  const info = await readInfo(redisUrl);
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  yield { is: 'ok', text: `version ${field('redis_version') ?? 'unknown'}` };
  const policy = field('maxmemory_policy');
  if (policy && policy !== 'noeviction')
    yield { is: 'warning', text: `maxmemory-policy is ${policy}: set noeviction, or evicted jobs will run late` };
  if (field('role') === 'slave') yield { is: 'problem', text: 'it is a replica, which takes no writes' };
}
