import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { openApiDocument } from '#contracts/openApi';

const PAGE = `<!doctype html>
<html lang="en">
  <title>Offshoot API</title>
  <link rel="stylesheet" href="/docs/swagger-ui.css" />
  <div id="docs"></div>
  <script src="/docs/swagger-ui-bundle.js"></script>
  <script>
    SwaggerUIBundle({ url: '/openapi.json', dom_id: '#docs', validatorUrl: null });
  </script>
</html>`;

/** Serves `/openapi.json`, and Swagger UI at `/docs`. */
export async function mountDocs(app: FastifyInstance): Promise<void> {
  let document: object | undefined;
  app.get('/openapi.json', () => (document ??= openApiDocument()));
  app.get('/docs', (_request, reply) => reply.type('text/html; charset=utf-8').send(PAGE));
  app.get('/docs/', (_request, reply) => reply.redirect('/docs'));
  await app.register(fastifyStatic, {
    root: dirname(fileURLToPath(import.meta.resolve('swagger-ui-dist/package.json'))),
    prefix: '/docs/',
    index: false,
    decorateReply: false,
    allowedPath: (path) => path === '/swagger-ui.css' || path === '/swagger-ui-bundle.js',
  });
}
