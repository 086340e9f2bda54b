import { isIPv6, type Socket } from 'node:net';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Offshoot } from '#client/offshoot';
import { createMcpServer } from '#mcp/createMcpServer';

/** This pod, at the address that the request came in on. The Host header is the caller's to choose, so not that. */
const ownUrl = ({ localAddress = '', localPort }: Socket): string =>
  `http://${isIPv6(localAddress) ? `[${localAddress}]` : localAddress}:${localPort}`;

/** The tools call the REST API with the caller's key, so they can do only what that key can. */
export async function answerMcp(request: FastifyRequest, reply: FastifyReply): Promise<void> {
  const url = ownUrl(request.socket);
  const apiKey = request.headers.authorization?.replace(/^Bearer /i, '') ?? '';
  const query = new URL(request.url, url).searchParams;
  const server = createMcpServer({
    connect: () => new Offshoot({ url, apiKey, retries: 3 }),
    name: query.get('session') ?? undefined,
    agentId: query.get('agent') ?? undefined,
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
  await server.connect(transport);
  reply.hijack();
  // Closing aborts a tool that still waits.
  reply.raw.once('close', () => void server.close());
  await transport.handleRequest(request.raw, reply.raw, request.body);
}
