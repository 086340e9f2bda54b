import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Cause } from '#domain/runs/cause';
import type { Tracer } from '#observability/tracing/tracer';

declare module 'fastify' {
  interface FastifyRequest {
    cause: Cause;
  }
}

const HEADER = 'x-request-id';
/** It goes into logs and headers as it is. */
const USABLE_ID = /^[\w.:+/=@-]{1,128}$/;
/** Probes and the dashboard's files would only be noise. */
const TRACED_ROUTES = /^\/(v1\/|mcp$)/;

/** The caller's own id, so that its logs and ours can be joined, or else a new one. */
export function requestIdOf({ headers: { [HEADER]: given } }: IncomingMessage): string {
  return typeof given === 'string' && USABLE_ID.test(given) ? given : randomUUID();
}

/** On the raw response, which streams and MCP write to themselves. */
export function answerWithRequestId(reply: FastifyReply): FastifyReply {
  reply.raw.setHeader(HEADER, reply.request.id);
  return reply;
}

/** Gives every request its `cause`, every answer its id, and with a tracer every call of the API its span. */
export function identifyRequests(fastify: FastifyInstance, tracer: Tracer | null): void {
  fastify.decorateRequest('cause');
  fastify.addHook('onRequest', (request, reply, done) => {
    const { id: requestId, headers } = request;
    answerWithRequestId(reply);
    const traceparent = tracer ? traceRequest(tracer, reply) : undefined;
    request.cause = { requestId, traceparent, isPassedOn: tracer !== null || headers[HEADER] === requestId };
    done();
  });
}

function traceRequest(tracer: Tracer, { request, raw }: FastifyReply): string | undefined {
  const { url: route = '' } = request.routeOptions;
  if (!TRACED_ROUTES.test(route)) return undefined;
  const span = tracer.startRequest(request.method, route, request.id, request.headers.traceparent?.toString());
  // A streamed answer has Node's ten listeners already, and one more would put a warning into the log.
  raw.setMaxListeners(raw.getMaxListeners() + 1).once('close', () => {
    const status = raw.headersSent ? raw.statusCode : undefined;
    const error = status && status >= 500 ? String(status) : undefined;
    span.end({ attributes: { 'http.response.status_code': status }, error });
  });
  return span.traceparent;
}
