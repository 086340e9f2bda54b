import pg from 'pg';
import type { Broadcast } from './broadcast.js';
import { CONNECT_TIMEOUT_MS, RETRY_MS, type OnError } from './outage.js';

const CHANNEL = 'offshoot_signals';

/** LISTEN and NOTIFY on one connection. */
export function postgresBroadcast(url: string, hear: (message: string) => void, onError: OnError): Broadcast {
  let client: pg.Client;
  let listening: Promise<void>;
  let retry: NodeJS.Timeout | undefined;
  let closed = false;

  async function listen(): Promise<void> {
    client = new pg.Client({
      connectionString: url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    });
    client.on('error', onError);
    client.on('notification', ({ payload }) => hear(payload ?? ''));
    client.once('end', () => {
      if (!closed) retry = setTimeout(() => void (listening = listen()).catch(onError), RETRY_MS);
    });
    try {
      await client.connect();
      await client.query(`SET synchronous_commit = off; LISTEN ${CHANNEL}`);
    } catch (error) {
      await client.end();
      throw error;
    }
  }

  listening = listen();
  return {
    // NOTIFY takes a payload of under 8,000 bytes.
    maxBytes: 7999,
    listening,
    async send(messages) {
      await listening;
      await client.query({
        name: 'signal',
        text: `SELECT pg_notify('${CHANNEL}', message) FROM unnest($1::text[]) AS message`,
        values: [messages],
      });
    },
    async close() {
      closed = true;
      clearTimeout(retry);
      await client.end();
    },
  };
}
