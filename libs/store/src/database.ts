import pg from 'pg';
import { Refusal } from '#domain/refusal';

/** A statement with a name is prepared once for each connection. */
export interface Statement {
  name?: string;
  text: string;
}

export interface Queryable {
  query<Row>(statement: Statement | string, values?: readonly unknown[]): Promise<Row[]>;
}

/** Postgres is away or busy. If this comes from a write, the write may or may not have happened. */
export class Outage extends Refusal {
  constructor(cause: unknown) {
    super('unavailable', 'Postgres is not answering: try again shortly');
    this.cause = cause;
  }
}

// Connection, rollback, resources, operator intervention; lock timeout, idle timeout, read-only after a failover.
const TRANSIENT_SQLSTATE = /^(08|40|53|57|55P03|25P03|25006)/;

function classify(error: unknown): unknown {
  const isAnswer = error instanceof pg.DatabaseError && !TRANSIENT_SQLSTATE.test(error.code ?? '');
  return isAnswer ? error : new Outage(error);
}

async function run<Row>(
  on: pg.Pool | pg.PoolClient,
  statement: Statement | string,
  values: readonly unknown[] = [],
): Promise<Row[]> {
  const config = typeof statement === 'string' ? { text: statement } : statement;
  try {
    return (await on.query({ ...config, values: [...values] })).rows as Row[];
  } catch (error) {
    throw classify(error);
  }
}

export interface DatabaseOptions {
  connections?: number;
  /** For operator commands, whose statements and transactions may take as long as they need. */
  unhurried?: boolean;
}

const ignore = (): void => undefined;

export class Database implements Queryable {
  private readonly pool: pg.Pool;

  constructor(url: string, { connections = 8, unhurried = false }: DatabaseOptions = {}) {
    // Every statement is written for an index. Without enable_seqscan=off, a plan made while a table was empty
    // would go on scanning it as it grows.
    const settings = ['jit=off', 'enable_seqscan=off', 'plan_cache_mode=force_generic_plan'];
    this.pool = new pg.Pool({
      connectionString: url,
      application_name: 'offshoot',
      max: connections,
      keepAlive: true,
      idleTimeoutMillis: 60_000,
      connectionTimeoutMillis: unhurried ? 30_000 : 10_000,
      options: settings.map((setting) => `-c ${setting}`).join(' '),
      // A frozen pod must free its locks, and a silent network must not hang a caller.
      idle_in_transaction_session_timeout: unhurried ? 60_000 : 10_000,
      ...(!unhurried && { lock_timeout: 5000, query_timeout: 60_000 }),
    });
    // A broken connection fails its own query. Without listeners it would also crash the process.
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  query<Row>(statement: Statement | string, values?: readonly unknown[]): Promise<Row[]> {
    return run(this.pool, statement, values);
  }

  async transaction<Result>(work: (db: Queryable) => Promise<Result>, begin = 'BEGIN'): Promise<Result> {
    const client = await this.pool.connect().catch((error: unknown) => {
      throw classify(error);
    });
    try {
      await run(client, begin);
      const result = await work({ query: (statement, values) => run(client, statement, values) });
      await run(client, 'COMMIT');
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, and cannot hang as a ROLLBACK could.
      client.release(true);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}
