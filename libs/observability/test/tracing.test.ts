import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import type { AddressInfo, Server } from 'node:net';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pino } from 'pino';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { until } from '#test/until';
import { openTracer } from '../src/tracing/tracingModule.js';
import { readTracingSettings } from '../src/tracing/tracingSettings.js';

const ENDPOINT = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:4318' };

afterEach(() => void vi.unstubAllEnvs());

test.each([
  [{}, null],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: ' ', OTEL_SERVICE_NAME: 'shop' }, null],
  [{ ...ENDPOINT, OTEL_SDK_DISABLED: 'TRUE' }, null],
  [{ ...ENDPOINT, OTEL_TRACES_EXPORTER: 'none' }, null],
  [{ ...ENDPOINT, OTEL_TRACES_EXPORTER: 'zipkin' }, 'zipkin'],
  [{ ...ENDPOINT, OTEL_EXPORTER_OTLP_PROTOCOL: 'thrift' }, 'thrift'],
])('tracing is off with %j', (env, warning) => {
  const warnings: string[] = [];
  expect(readTracingSettings(env, (text) => warnings.push(text))).toBeNull();
  expect(warnings).toEqual(warning ? [expect.stringContaining(warning)] : []);
});

test.each([
  ['http/protobuf', 'application/x-protobuf', '/v1/traces'],
  ['grpc', 'application/grpc', '/opentelemetry.proto.collector.trace.v1.TraceService/Export'],
])('what is left is exported at the close, over %s', async (protocol, type, path) => {
  const received: { headers: object; url?: string; body: string }[] = [];
  const receive = (request: Readable & { headers: object; url?: string }, response: { end(): unknown }): void =>
    void buffer(request).then((body) => {
      received.push({ headers: request.headers, url: request.url, body: body.toString('latin1') });
      response.end();
    });
  const server: Server = protocol === 'grpc' ? createHttp2Server(receive) : createServer(receive);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  vi.stubEnv('OTEL_EXPORTER_OTLP_PROTOCOL', protocol);
  vi.stubEnv('OTEL_EXPORTER_OTLP_HEADERS', 'team=agents');
  vi.stubEnv('OTEL_SERVICE_NAME', 'errands');

  const tracer = await openTracer({ secrets: [] }, pino({ level: 'silent' }));
  tracer?.startRequest('GET', '/v1/me', 'id', undefined).end();
  await tracer?.close();

  await until('the export', () => received.length);
  expect(received).toMatchObject([
    {
      url: path,
      headers: { 'content-type': type, team: 'agents' },
      body: expect.stringMatching(/errands.*GET \/v1\/me/s),
    },
  ]);
});

test('what the SDK warns of is in the log', async () => {
  const lines: string[] = [];
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', ENDPOINT.OTEL_EXPORTER_OTLP_ENDPOINT);
  vi.stubEnv('OTEL_EXPORTER_OTLP_CERTIFICATE', 'absent.pem');
  const tracer = await openTracer({ secrets: [] }, pino({}, { write: (line) => lines.push(line) }));
  await tracer?.close();
  expect(lines).toEqual([expect.stringContaining('Failed to read root certificate file')]);
});
