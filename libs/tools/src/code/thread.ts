import { Worker, type MessagePort, type ResourceLimits } from 'node:worker_threads';

export type ThreadMain<Data> = (data: Data, port: MessagePort, load: (name: string) => unknown) => void | Promise<void>;

/**
 * Runs a function in a worker thread. It travels as source text, which works from TypeScript and from the build alike,
 * so it may use nothing but its parameters and globals: `load` is its `require`.
 */
export function startThread<Data>(main: ThreadMain<Data>, data: Data, resourceLimits: ResourceLimits): Worker {
  const source = `
    const { workerData, parentPort } = require('node:worker_threads');
    (${main.toString()})(workerData.data, parentPort, require('node:module').createRequire(workerData.from));`;
  const workerData = { data, from: import.meta.url };
  return new Worker(source, { eval: true, workerData, resourceLimits, env: {}, execArgv: [] });
}
