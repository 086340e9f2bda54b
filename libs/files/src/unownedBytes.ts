import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { Database } from '#database/database';
import { LOGGER } from '#observability/loggerModule';
import { withoutRepeats } from '#observability/withoutRepeats';
import { ByteStores, type StoreName } from './stores/byteStores.js';

export interface BytesAddress {
  store: StoreName;
  location: string;
}

const LEASE = `now() + interval '5 minutes'`;
const RENEW_MS = 60_000;
const SWEEP_BATCH = 100;

/** Bytes are on record before they are written and until they are deleted, so that no crash can leave any behind. */
@Injectable()
export class UnownedBytes {
  constructor(
    @Inject(LOGGER) private readonly logger: Logger,
    private readonly db: Database,
    private readonly stores: ByteStores,
  ) {}

  /** Gives `work` a new address. What it writes there is deleted afterwards, unless a blob has come to own it. */
  async withNewAddress<Result>(work: (address: BytesAddress) => Promise<Result>): Promise<Result> {
    const address = { store: this.stores.forNewBytes, location: randomUUID() };
    const { location, store } = address;
    await this.db.query(`INSERT INTO unowned_bytes (location, store, expires_at) VALUES ($1, $2, ${LEASE})`, [
      location,
      store,
    ]);
    const renew = `UPDATE unowned_bytes SET expires_at = ${LEASE} WHERE location = $1 AND expires_at > now()`;
    const renewal = setInterval(() => void this.db.query(renew, [location]).catch(this.warn), RENEW_MS).unref();
    try {
      return await work(address);
    } finally {
      clearInterval(renewal);
      await this.expire('location = $1', [location]).then((found) => this.delete(found), this.warn);
    }
  }

  /** Deletes what dead pods and failed deletions left. */
  async sweep(): Promise<void> {
    const due = `SELECT location FROM unowned_bytes WHERE expires_at < now() ORDER BY random() LIMIT ${SWEEP_BATCH}`;
    await this.delete(await this.expire(`location IN (${due})`, []));
  }

  /** What fails here stays on record, for the sweeper. */
  async delete(addresses: readonly BytesAddress[]): Promise<void> {
    for (const { store, location } of addresses) {
      try {
        await (await this.stores.get(store)).delete(location);
        await this.db.query('DELETE FROM unowned_bytes WHERE location = $1', [location]);
      } catch (error) {
        this.warn(error);
      }
    }
  }

  /** The update waits for a transaction that is taking the bytes over, and keeps any later one from doing so. */
  private expire(condition: string, values: unknown[]): Promise<BytesAddress[]> {
    return this.db.query(
      `UPDATE unowned_bytes SET expires_at = '-infinity' WHERE ${condition} RETURNING store, location`,
      values,
    );
  }

  private readonly warn = withoutRepeats((err) => this.logger.warn({ err }, 'could not tidy the file store'));
}
