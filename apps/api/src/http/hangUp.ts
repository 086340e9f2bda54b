import type { Server } from 'node:http';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Engine } from '#engine/engine';

const LAST_ANSWERS_MS = 5000;

/** Ends long polls and streams once the runs are handed over, and lets no client hold the pod open. */
@Injectable()
export class HangUp implements BeforeApplicationShutdown {
  constructor(
    private readonly engine: Engine,
    private readonly host: HttpAdapterHost,
  ) {}

  beforeApplicationShutdown(): void {
    const server = this.host.httpAdapter.getHttpServer() as Server;
    this.engine.watcher.close();
    // Closing a server drops only the connections that are idle at that moment.
    setInterval(() => server.closeIdleConnections(), 50).unref();
    setTimeout(() => server.closeAllConnections(), LAST_ANSWERS_MS).unref();
  }
}
