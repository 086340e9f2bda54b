import { once } from 'node:events';
import pg from 'pg';
import { classifyError, Outage, type OnOutage } from './outage.js';
import { poolConfig, type PoolOptions } from './poolConfig.js';

/** A statement with a name is prepared once for each connection. */
export interface Statement {
  name?: string;
  text: string;
}

export interface Queryable {
  query<Row>(statement: Statement | string, values?: readonly unknown[]): Promise<Row[]>;
}

async function run<Row>(
  on: pg.PoolClient,
  statement: Statement | string,
  values: readonly unknown[] = [],
): Promise<Row[]> {
  const { name, text }: Statement = typeof statement === 'string' ? { text: statement } : statement;
  try {
    return (await on.query({ name, text, values: [...values] })).rows as Row[];
  } catch (error) {
    throw classifyError(error);
  }
}

export interface DatabaseOptions extends PoolOptions {
  onOutage?: OnOutage;
}

// Before the first value of a binary COPY: the header, the count of fields and the length. The trailer is shorter.
const COPY_PREFIX_BYTES = 19 + 2 + 4;

const ignore = (): void => undefined;

/** A plan that was made while a table was nearly empty may take any index, and would be kept as the table grows. */
const isTimeToReplan = (uses: number): boolean => uses % 1024 === 0 || [64, 256].includes(uses);

/** Runs hand-written statements. */
export class Database implements Queryable {
  private readonly pool: pg.Pool;
  private readonly onOutage: OnOutage;
  private readonly uses = new WeakMap<pg.PoolClient, number>();

  constructor(urlOrPool: string | pg.Pool, { onOutage = ignore, ...options }: DatabaseOptions = {}) {
    this.onOutage = onOutage;
    this.pool =
      typeof urlOrPool === 'string' ? new pg.Pool(poolConfig(urlOrPool, options)).on('error', ignore) : urlOrPool;
  }

  query<Row>(statement: Statement | string, values?: readonly unknown[]): Promise<Row[]> {
    return this.withClient((client) => run(client, statement, values));
  }

  transaction<Result>(work: (db: Queryable) => Promise<Result>, begin = 'BEGIN'): Promise<Result> {
    return this.withClient(async (client) => {
      await run(client, begin);
      const result = await work({ query: (statement, values) => run(client, statement, values) });
      await run(client, 'COMMIT');
      return result;
    });
  }

  /**
   * Maps each row as it arrives, so that the rows need not fit in memory together. `map` must not throw.
   * Only for a pool with `noTimeouts`: pg keeps the rows of a query that has a timeout.
   */
  mapRows<Row, Mapped>(statement: Statement, values: unknown[], map: (row: Row) => Mapped): Promise<Mapped[]> {
    return this.withClient(async (client) => {
      const mapped: Mapped[] = [];
      const query = new pg.Query({ ...statement, values });
      query.on('row', (row: Row) => mapped.push(map(row)));
      await once(client.query(query), 'end').catch((error: unknown) => {
        throw classifyError(error);
      });
      return mapped;
    });
  }

  /** The one `bytea` that `select` gives, if it finds a row. A query would bring it as hex text of twice the size. */
  readBytes(select: string): Promise<Buffer | null> {
    return this.withClient(async (client) => {
      const { connection } = client as unknown as pg.Client;
      let bytes: Buffer | null = null;
      const onRow = ({ chunk }: { chunk: Buffer }): void => {
        // A copy, since pg reuses its buffer.
        if (chunk.length >= COPY_PREFIX_BYTES) bytes = Buffer.from(chunk.subarray(COPY_PREFIX_BYTES));
      };
      connection.on('copyData', onRow);
      await run(client, `COPY (${select}) TO STDOUT (FORMAT binary)`).finally(() => connection.off('copyData', onRow));
      return bytes;
    });
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async withClient<Result>(work: (client: pg.PoolClient) => Promise<Result>): Promise<Result> {
    const client = await this.pool.connect().catch((error: unknown) => {
      throw this.reported(classifyError(error));
    });
    const uses = (this.uses.get(client) ?? 0) + 1;
    this.uses.set(client, uses);
    try {
      if (isTimeToReplan(uses)) await run(client, 'DISCARD PLANS');
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, and cannot hang as a ROLLBACK could.
      client.release(true);
      throw this.reported(error);
    }
  }

  private reported(error: unknown): unknown {
    if (error instanceof Outage) this.onOutage(error.cause);
    return error;
  }
}
