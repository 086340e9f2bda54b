import { Module, type DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { MAX_BODY_BYTES } from '#contracts/common';
import { Engine } from '#engine/engine';
import { parseJson } from '#engine/parseInput';
import { AdminController } from './controllers/adminController.js';
import { AuditController } from './controllers/auditController.js';
import { EventsController } from './controllers/eventsController.js';
import { FeedsController } from './controllers/feedsController.js';
import { ProbesController } from './controllers/probesController.js';
import { RunsController } from './controllers/runsController.js';
import { SessionsController } from './controllers/sessionsController.js';
import { SubagentsController } from './controllers/subagentsController.js';
import { mountDashboard } from './dashboard/mountDashboard.js';
import { mountDocs } from './docs/mountDocs.js';
import { HangUp } from './http/hangUp.js';
import { Keys } from './http/keys.js';
import { ProblemFilter, sendProblem } from './http/problems.js';
import { guardEndpoints } from './http/route.js';
import { mountMcp } from './mcp/mountMcp.js';

import 'reflect-metadata';

const API_CONTROLLERS = [
  SessionsController,
  SubagentsController,
  RunsController,
  FeedsController,
  EventsController,
  AuditController,
  AdminController,
];

@Module({})
class PodModule {}

export interface AppOptions {
  /** Without it the pod serves only its probes and metrics. */
  servesApi: boolean;
  /** What else runs in this pod. */
  imports: DynamicModule[];
}

export async function createApp(engine: Engine, { servesApi, imports }: AppOptions): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: MAX_BODY_BYTES,
    // A session key grows with its depth.
    routerOptions: { maxParamLength: 4096 },
    return503OnClosing: false,
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) => void sendProblem(reply, error),
  });
  const root: DynamicModule = {
    module: PodModule,
    imports,
    controllers: [ProbesController, ...(servesApi ? API_CONTROLLERS : [])],
    providers: [{ provide: Engine, useValue: engine }, HangUp],
  };
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  app.useGlobalFilters(new ProblemFilter(engine.logger));
  const fastify = adapter.getInstance<FastifyInstance>();
  readBodiesAsJson(fastify);
  if (servesApi) {
    guardEndpoints(fastify, new Keys(engine.config.keys));
    mountMcp(fastify);
    await mountDocs(fastify);
    await mountDashboard(fastify);
  }
  return app;
}

/** Whatever its Content-Type: `curl -d` sends JSON as a form, and a bearer key leaves nothing to forge across sites. */
function readBodiesAsJson(fastify: FastifyInstance): void {
  const decoder = new TextDecoder();
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (_request, body, done) => {
    try {
      done(null, body.length > 0 ? parseJson(decoder.decode(body), 'the body') : undefined);
    } catch (error) {
      done(error as Error);
    }
  });
}
