import { workerData } from 'node:worker_threads';
import { linkOf, type Link } from '#audit/link';
import type { Span } from '#audit/planPages';
import { mapSpans } from '#audit/readLog';
import { Database } from '#database/database';

// Tinypool puts data of its own first.
const [, databaseUrl] = workerData as [unknown, string];
const db = new Database(databaseUrl, { noTimeouts: true });

export default (spans: Span[]): Promise<Link[]> => mapSpans(db, spans, linkOf);
