import { launch, onFreePort, untilUp, type Launched } from './processes.js';
import { scratch } from './scratch.js';

export interface OwnRedis {
  url: string;
  /** Loses everything: it keeps nothing on disk. */
  crash(): Promise<void>;
  /** On the same port again. */
  start(): Promise<void>;
  stop(): Promise<void>;
}

/** Needs `redis-server` on PATH. */
export function startRedis(): Promise<OwnRedis> {
  const cwd = scratch();
  return onFreePort(async (port) => {
    let server: Launched;
    const start = (): Promise<void> => {
      server = launch('redis-server', ['--port', String(port), '--bind', '127.0.0.1', '--save', ''], { cwd });
      return untilUp(server, 'Redis', () => server.output.includes('Ready to accept connections'));
    };
    const stop = async (): Promise<void> => void (await server.stop());
    await start();
    return { url: `redis://127.0.0.1:${port}`, start, stop, crash: stop };
  });
}
