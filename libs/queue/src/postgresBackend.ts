import { DEFAULT_SCHEMA, PostgresConnection, PostgresQueueBackend, runMigrations } from 'bullmq';
import pg from 'pg';
import type { Backend } from './backend.js';
import { CONNECT_TIMEOUT_MS, type OnError } from './outage.js';

// Each of the three workers keeps one to listen on. The rest serve queries.
const POOL_SIZE = 7;

export function postgresBackend(connectionString: string, onError: OnError): Backend {
  const config = { connectionString, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true };
  const pool = new pg.Pool({
    ...config,
    max: POOL_SIZE,
    // A job is only a hint, so its commit need not wait for the disk.
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- the pool awaits this, though its type says void
    onConnect: (client) => client.query(`SET search_path = ${DEFAULT_SCHEMA}; SET synchronous_commit = off`),
  });
  pool.on('error', onError).setMaxListeners(0);

  let migrated: Promise<void> | undefined;
  const connect = (): Promise<void> =>
    (migrated ??= migrate(config, onError).catch((error: unknown) => {
      migrated = undefined;
      throw error;
    }));

  return {
    name: 'postgres',
    factory(name, options) {
      // BullMQ's own readiness remembers a failed first connection for good. Ours tries again.
      const retrying = { waitUntilReady: connect };
      const connection = Object.assign(new PostgresConnection(pool), retrying);
      const backend = new PostgresQueueBackend(connection, name, { ...options, connection: pool });
      return Object.assign(backend, retrying, { run: cheaperCommands(backend) });
    },
    connect,
    async wakeWorkers(queue) {
      await pool.query("SELECT pg_notify('bullmq_jobs', $1)", [queue]);
    },
    close: () => pool.end(),
  };
}

type RunCommand = (command: string, parameters: unknown[]) => Promise<{ rows: unknown[] }>;

/** Wraps a private method of the pinned BullMQ. Should that be renamed, the queue still works, only slower. */
function cheaperCommands(backend: PostgresQueueBackend): RunCommand {
  const { run } = backend as unknown as { run: RunCommand };
  return (command, parameters) => {
    // The bulk insert makes and drops two temporary tables, which costs milliseconds a call and bloats the catalog.
    // The flow insert takes the same entries, which name their queue, and is as atomic.
    if (command === 'add_jobs_bulk') return run.call(backend, 'add_flow', parameters.slice(1));
    // Asks for the rate limit, which we do not use, and the next delayed job, which an idle worker looks up anyway.
    if (command === 'next_signal') return Promise.resolve({ rows: [] });
    return run.call(backend, command, parameters);
  };
}

/** On a connection of its own, whose commit is durable. BullMQ takes an advisory lock, so pods may race. */
async function migrate(config: pg.ClientConfig, onError: OnError): Promise<void> {
  const client = new pg.Client(config).on('error', onError);
  await client.connect();
  try {
    await runMigrations(client);
  } finally {
    await client.end();
  }
}
