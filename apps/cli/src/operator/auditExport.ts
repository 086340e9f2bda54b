import { pipeline } from 'node:stream/promises';
import { pino } from 'pino';
import { takeCheckpoint } from '#audit/checkpoint';
import { exportLog } from '#audit/exportLog';
import { loadConfig } from '#config/loadConfig';
import type { Database } from '#database/database';
import { isIdPrefix } from '#domain/text/idPrefix';
import { openBlobs } from '#files/openBlobs';
import { idsByPrefix } from '#read-models/queries/idsByPrefix';
import { countEvents, type Scope } from '#read-models/queries/scope';
import { printJsonLine } from '../client/output.js';
import { plain } from '../client/plainText.js';
import { onlyMatch } from '../onlyMatch.js';
import { withProgressBar } from './progressBar.js';
import { withExistingLog } from './withDatabase.js';

export type ScopeOptions = Pick<Scope, 'session' | 'tenant'>;
export type ExportOptions = ScopeOptions & { files?: boolean };

const SESSION_HINT = ': --session takes an id, or a whole key such as agent:main:chat';

async function wholeSessionId(db: Database, { session, tenant }: ScopeOptions): Promise<string | undefined> {
  if (session === undefined || !isIdPrefix(session)) return session;
  const matches = await idsByPrefix(db, { prefix: session.toLowerCase(), tenant });
  return (
    onlyMatch(
      session,
      matches.filter(({ kind }) => kind === 'session'),
    )?.id ?? session
  );
}

/** A mistyped name must not pass for an empty log. */
async function findScope(db: Database, options: ScopeOptions): Promise<ScopeOptions> {
  const [session, tenant] = [await wholeSessionId(db, options), options.tenant];
  const named = [session !== undefined && `the session "${session}"`, tenant !== undefined && `the tenant "${tenant}"`];
  if (named.some(Boolean) && (await countEvents(db, { session, tenant })) === 0)
    throw new Error(`no tree has ${named.filter(Boolean).join(' and ')}${session === undefined ? '' : SESSION_HINT}`);
  return { ...options, ...(session !== undefined && { session }) };
}

export function printCheckpoint(options: ScopeOptions): Promise<void> {
  return withExistingLog(async (db, _url, { audit }) => {
    const scope = await findScope(db, options);
    printJsonLine(await takeCheckpoint(db, scope, audit.signingKey?.key));
  });
}

export function printExport({ files: withFiles, ...options }: ExportOptions): Promise<void> {
  return withExistingLog(async (db) => {
    const scope = await findScope(db, options);
    const files = withFiles ? openBlobs(loadConfig(process.env, process.cwd()), db, pino(process.stderr)) : undefined;
    if (process.stdout.isTTY) {
      for await (const lines of exportLog(db, scope, { files })) process.stdout.write(plain(lines));
      return;
    }
    await withProgressBar(
      () => countEvents(db, scope),
      ({ advance }) => pipeline(exportLog(db, scope, { files, onEvents: advance }), process.stdout, { end: false }),
    ).catch((error: NodeJS.ErrnoException) => {
      // The reader has had enough, as `head` does.
      if (error.code !== 'EPIPE') throw error;
    });
  });
}
