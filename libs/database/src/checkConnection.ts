import pg from 'pg';
import { connectionString } from './connectionString.js';

const DEADLINE_MS = 30_000;
/** The pooler's other clients can hide it from one look. */
const POOLER_ROUNDS = 10;

const POOLER =
  'DATABASE_URL leads to a pooler in transaction or statement mode, which keeps neither prepared statements nor ' +
  'LISTEN: connect to Postgres directly, or through a pool in session mode';

const ADVICE: readonly [RegExp, string][] = [
  [/^E[A-Z]+: .*, (open|read)\b/, 'sslrootcert, sslcert and sslkey must name files that can be read'],
  [/does not support SSL/, 'only sslmode=disable connects without TLS'],
  [/certificate/, "give the CA's certificate as sslrootcert in DATABASE_URL, and the host as the certificate names it"],
  [
    /no encryption|SSL off|SSL required|connection is insecure/,
    'add sslmode=verify-full or sslmode=require to DATABASE_URL',
  ],
];

function explained(error: NodeJS.ErrnoException): Error {
  // A refusal on several addresses at once has only a code.
  const reason = error.message || String(error.code);
  const advice = ADVICE.find(([pattern]) => pattern.test(reason))?.[1];
  const isAnswer = advice || error instanceof pg.DatabaseError;
  const what = isAnswer ? 'DATABASE_URL cannot be used' : 'Postgres is not answering';
  return new Error(`${what}: ${reason}${advice ? ` (${advice})` : ''}`, { cause: error });
}

async function withClient<Result>(url: string, work: (client: pg.Client) => Promise<Result>): Promise<Result> {
  const timeouts = { connectionTimeoutMillis: DEADLINE_MS, query_timeout: DEADLINE_MS };
  const client = new pg.Client({ connectionString: url, ...timeouts }).on('error', () => undefined);
  try {
    await client.connect();
    return await work(client);
  } finally {
    client.end().catch(() => undefined);
  }
}

async function pidOf(client: pg.Client): Promise<number | undefined> {
  return (await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid;
}

/** A pooler does not say what mode it is in. It shows when one client meets two processes, or two clients meet one. */
async function sharesSessions(url: string, first: pg.Client): Promise<boolean> {
  const pid = await pidOf(first);
  // Postgres itself greets a client with its true pid.
  if (pid === (first as { processID?: number }).processID) return false;
  return withClient(url, async (second) => {
    if ((await pidOf(first)) !== pid || (await pidOf(second)) === pid) return true;
    for (let round = 0; round < POOLER_ROUNDS; round++) {
      // Takes the process that was free last, or next, so that the first client cannot have it again.
      await second.query('BEGIN');
      const isShared = (await pidOf(second)) === pid || (await pidOf(first)) !== pid;
      await second.query('ROLLBACK');
      if (isShared) return true;
    }
    return false;
  });
}

/**
 * Rejects, with the cause, a `DATABASE_URL` that no command can work with. It comes before any pool, whose session
 * settings a pooler would pass on to its other clients.
 */
export async function checkConnection(databaseUrl: string): Promise<void> {
  const url = connectionString(databaseUrl);
  const isShared = await withClient(url, (client) => sharesSessions(url, client)).catch((error: Error) => {
    throw explained(error);
  });
  if (isShared) throw new Error(POOLER);
}
