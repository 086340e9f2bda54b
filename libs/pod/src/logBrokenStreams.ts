import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { Refusal } from '#domain/refusal';

/** An answer that fails after it has begun only loses its connection, so the log is the one place for the cause. */
export function logBrokenStreams(fastify: FastifyInstance, logger: Logger): void {
  fastify.addHook('onSend', ({ id: requestId, url }, { raw }, payload, done) => {
    if (payload instanceof Readable) {
      // First, since Fastify's listener may send the headers of a refusal.
      payload.prependOnceListener('error', (err) => {
        if (!raw.headersSent) return;
        logger[err instanceof Refusal ? 'warn' : 'error']({ requestId, err, url }, 'an answer broke off');
      });
    }
    done();
  });
}
