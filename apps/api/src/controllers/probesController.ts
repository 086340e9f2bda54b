import { Controller, Get, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Engine } from '#engine/engine';

@Controller()
export class ProbesController {
  constructor(private readonly engine: Engine) {}

  @Get('/healthz')
  health(): object {
    return { status: 'ok' };
  }

  /** Redis is not asked: without it spawns are still accepted, and nothing is lost. */
  @Get('/readyz')
  async readiness(): Promise<object> {
    await this.engine.db.query('SELECT');
    return { status: 'ready' };
  }

  @Get('/metrics')
  metrics(@Res({ passthrough: true }) reply: FastifyReply): Promise<string> {
    reply.type(this.engine.metrics.contentType);
    return this.engine.metrics.render();
  }
}
