import pg from 'pg';

// The two-number form has a key space of its own, apart from the locks on single numbers.
const LOCK = "hashtext('offshoot'), hashtext('embedded postgres')";
const RETAKE_MS = 250;

/**
 * Says "this process uses the database" with a shared advisory lock. The lock ends with the process, however that
 * dies, so there is no owner file to go stale.
 */
export class Hold {
  private client: pg.Client | null = null;
  private released = false;

  constructor(private readonly url: string) {}

  async take(): Promise<void> {
    const client = await this.connect();
    await client.query(`SELECT pg_advisory_lock_shared(${LOCK})`);
    if (this.released) return client.end();
    this.client = client;
    client.once('end', () => this.retakeSoon());
  }

  /** Lets go. If no other process holds on, runs `lastOut`, and keeps newcomers waiting meanwhile. */
  async release(lastOut: () => Promise<void>): Promise<void> {
    this.released = true;
    const client = this.client ?? (await this.connect().catch(() => null));
    if (!client) return;
    try {
      if (await isLast(client)) await lastOut();
    } finally {
      await client.end();
    }
  }

  private async connect(): Promise<pg.Client> {
    const client = new pg.Client({ connectionString: this.url, ssl: false });
    // A lost connection also ends, which is handled.
    client.on('error', () => undefined);
    await client.connect();
    return client;
  }

  /** Postgres drops every connection when one of its own processes crashes. */
  private retakeSoon(): void {
    this.client = null;
    setTimeout(() => {
      if (!this.released) this.take().catch(() => this.retakeSoon());
    }, RETAKE_MS).unref();
  }
}

async function isLast(client: pg.Client): Promise<boolean> {
  try {
    await client.query('SELECT pg_advisory_unlock_all()');
    const { rows } = await client.query<{ alone: boolean }>(`SELECT pg_try_advisory_lock(${LOCK}) AS alone`);
    return rows[0]?.alone === true;
  } catch {
    // The server has just gone away by itself.
    return false;
  }
}
