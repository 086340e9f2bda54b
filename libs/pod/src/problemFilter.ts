import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, Inject, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { MAX_BODY_BYTES } from '#contracts/common';
import { PROBLEM_STATUS, type Problem, type ProblemCode } from '#contracts/problems';
import { Refusal } from '#domain/refusal';
import { quote } from '#domain/text/quote';
import { LOGGER } from '#observability/loggerModule';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];

const pathOf = ({ url }: FastifyRequest): string => url.split('?')[0] ?? '';

/** Those that have a route at the request's path. */
const methodsAt = (request: FastifyRequest): string[] =>
  METHODS.filter((method) => request.server.findRoute({ method, url: pathOf(request) }));

function noRoute(reply: FastifyReply): { code: ProblemCode; detail: string } {
  const { request } = reply;
  const allowed = request.url.startsWith('/v1/') ? methodsAt(request) : [];
  if (allowed.length === 0 || allowed.includes(request.method)) {
    return {
      code: 'not_found',
      detail: `there is no such route as ${quote(pathOf(request), 200)}: see /docs of an API pod`,
    };
  }
  reply.header('allow', allowed.join(', '));
  return { code: 'method_not_allowed', detail: `this path takes only ${allowed.join(', ')}` };
}

function classify(reply: FastifyReply, error: unknown): { code: ProblemCode; detail: string } {
  if (error instanceof Refusal) return { code: error.code, detail: error.message };
  const { statusCode = 500, message } = error as Error & { statusCode?: number };
  const status = error instanceof HttpException ? error.getStatus() : statusCode;
  if (status === 404) return noRoute(reply);
  if (status === 413)
    return { code: 'body_too_large', detail: `the body is over the limit of ${MAX_BODY_BYTES} bytes (1 MiB)` };
  if (status < 500) return { code: 'invalid_request', detail: message };
  return { code: 'internal', detail: 'an unexpected error: see the log of the API' };
}

export function sendProblem(reply: FastifyReply, error: unknown): ProblemCode {
  const { code, detail } = classify(reply, error);
  const status = PROBLEM_STATUS[code];
  const problem: Problem = { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, code, detail };
  if ((status === 429 || status === 503) && !reply.hasHeader('retry-after')) reply.header('retry-after', '1');
  // The rest of the body is not worth reading.
  if (status === 413) reply.header('connection', 'close');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  void reply.code(status).type('application/problem+json').send(JSON.stringify(problem));
  return code;
}

function answerError(logger: Logger, reply: FastifyReply, err: unknown): void {
  const { id: requestId, url } = reply.request;
  const code = sendProblem(reply, err);
  if (code === 'internal') logger.error({ requestId, err, url }, 'a request failed');
  else logger.debug({ requestId, code }, 'a request was refused');
}

/** Every error leaves as RFC 9457. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(@Inject(LOGGER) private readonly logger: Logger) {}

  catch(err: unknown, host: ArgumentsHost): void {
    answerError(this.logger, host.switchToHttp().getResponse<FastifyReply>(), err);
  }
}

/** For the errors that no filter sees, such as those of `/mcp`, which is not a route of Nest's. */
export function handleRouteErrors(fastify: FastifyInstance, logger: Logger): void {
  // Nest sets its own error handler only after the routes, which then keep Fastify's.
  fastify.addHook('onRoute', (route) => {
    route.errorHandler ??= (err, _request, reply) => answerError(logger, reply, err);
  });
}
