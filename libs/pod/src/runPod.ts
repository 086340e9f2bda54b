import { isIPv6, type AddressInfo } from 'node:net';
import type { DynamicModule, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Logger } from 'pino';
import { Pod } from '#cluster/pod';
import type { PodConfig } from '#config/configModule';
import { createLogger } from '#observability/logger';
import type { Tracer } from '#observability/tracing/tracer';
import { openTracer } from '#observability/tracing/tracingModule';
import { checkPort } from './checkPort.js';
import { checkServices } from './checkServices.js';
import { closeIdleConnections } from './closeIdleConnections.js';
import { ConfigReloader } from './configReloader.js';
import { configWarnings } from './configWarnings.js';
import { answerWithRequestId, identifyRequests, requestIdOf } from './identifyRequests.js';
import { logBrokenStreams } from './logBrokenStreams.js';
import { optimiseSooner } from './optimiseSooner.js';
import { PodModule } from './podModule.js';
import type { PodSignals } from './podSignals.js';
import { handleRouteErrors, sendProblem } from './problemFilter.js';

export interface PodOptions {
  config: PodConfig;
  /** What this pod does, besides answering probes. */
  modules: readonly Type[];
  signals: PodSignals;
  /** Reads the configuration again, as `config` was read. */
  reload: () => PodConfig;
  /** Replaces the log line that says that the pod is ready. */
  onReady?: (url: string) => void;
}

/** Runs a pod until it is asked to stop, and has handed its work over. */
export async function runPod({ config, modules, signals, reload, onReady }: PodOptions): Promise<void> {
  const { role, host } = config;
  await checkPort(config);
  const logger = createLogger(config);
  for (const warning of configWarnings(config)) logger.warn(warning);
  await checkServices(config, logger);
  const tracer = await openTracer(config, logger);
  const app = await createApp(PodModule.forRoot(config, logger, tracer, modules), logger, tracer);
  try {
    await app.listen(config.port, host);
    optimiseSooner();
    const { port } = app.getHttpServer().address() as AddressInfo;
    const url = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
    if (onReady) onReady(url);
    else logger.info({ role, url, podId: app.get(Pod).id }, 'ready');
    signals.onReload(() => app.get(ConfigReloader).reload(reload));
    await signals.stopping;
    logger.info('stopping');
  } finally {
    await app.close();
    await tracer?.close();
  }
}

function createApp(root: DynamicModule, logger: Logger, tracer: Tracer | null): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    // A session key grows with its depth.
    routerOptions: { maxParamLength: 4096 },
    return503OnClosing: false,
    genReqId: requestIdOf,
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) =>
      void sendProblem(answerWithRequestId(reply), error),
  });
  const fastify = adapter.getInstance<FastifyInstance>();
  closeIdleConnections(fastify.server);
  identifyRequests(fastify, tracer);
  handleRouteErrors(fastify, logger);
  logBrokenStreams(fastify, logger);
  // Routes read their own bodies, whatever the Content-Type, and only after the key, so that a stranger costs nothing.
  for (const method of ['POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'QUERY']) {
    fastify.addHttpMethod(method, { hasBody: false, overrideExisting: true });
  }
  return NestFactory.create(root, adapter, { logger: false, abortOnError: false, bodyParser: false });
}
