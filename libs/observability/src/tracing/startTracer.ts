import { format } from 'node:util';
import { diag, DiagLogLevel } from '@opentelemetry/api';
import { setGlobalErrorHandler } from '@opentelemetry/core';
import {
  defaultResource,
  detectResources,
  envDetector,
  hostDetector,
  resourceFromAttributes,
  serviceInstanceIdDetector,
} from '@opentelemetry/resources';
import { BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import type { Logger } from 'pino';
import type { Config } from '#config/config';
import { redactorOf } from '#config/redact';
import { withoutRepeats } from '../withoutRepeats.js';
import { Spans } from './spans.js';
import { Tracer } from './tracer.js';
import type { TracingSettings } from './tracingSettings.js';

const EXPORTERS: Record<TracingSettings['protocol'], () => Promise<{ OTLPTraceExporter: new () => SpanExporter }>> = {
  'http/protobuf': () => import('@opentelemetry/exporter-trace-otlp-proto'),
  'http/json': () => import('@opentelemetry/exporter-trace-otlp-http'),
  grpc: () => import('@opentelemetry/exporter-trace-otlp-grpc'),
};

export async function startTracer(
  { protocol, capturesContent }: TracingSettings,
  config: Pick<Config, 'secrets'>,
  logger: Logger,
): Promise<Tracer> {
  const { OTLPTraceExporter } = await EXPORTERS[protocol]();
  const onError = withoutRepeats((err) => logger.warn({ err }, 'spans could not be exported'));
  setGlobalErrorHandler(onError);
  logSdkWarnings(logger);
  // The last one wins, so the environment may name the service.
  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': 'offshoot' }))
    .merge(detectResources({ detectors: [hostDetector, serviceInstanceIdDetector, envDetector] }));
  const spans = new Spans(resource, new BatchSpanProcessor(new OTLPTraceExporter()), onError);
  return new Tracer(spans, capturesContent ? redactorOf(config) : null);
}

/** Only there does the SDK say that it dropped spans, or ignored a setting. */
function logSdkWarnings(logger: Logger): void {
  const warn = withoutRepeats((err) => logger.warn({ err }, 'tracing has a problem'));
  const log = (...parts: unknown[]): void => warn(format(...parts));
  diag.setLogger(
    { error: log, warn: log, info: log, debug: log, verbose: log },
    { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true },
  );
}
