import { Redis } from 'ioredis';
import { CONNECT_TIMEOUT_MS, RETRY_MS, type OnError } from './outage.js';

/** A client that reconnects for ever. While Redis is away its commands either `fail` or `wait`. */
export function redisClient(url: string, whenAway: 'fail' | 'wait', onError: OnError): Redis {
  return new Redis(url, {
    maxRetriesPerRequest: whenAway === 'fail' ? 0 : null,
    retryStrategy: () => RETRY_MS,
    connectTimeout: CONNECT_TIMEOUT_MS,
    keepAlive: 10_000,
  }).on('error', onError);
}
