import { workerData } from 'node:worker_threads';
import { linkOf, type Link } from '#store/audit/link';
import type { Span } from '#store/audit/planPages';
import { readSpans } from '#store/audit/readLog';
import { Database } from '#store/database';

// Tinypool puts data of its own first.
const [, databaseUrl] = workerData as [unknown, string];
const db = new Database(databaseUrl, { unhurried: true });

export default async function readLinks(spans: Span[]): Promise<Link[]> {
  return (await readSpans(db, spans)).map(linkOf);
}
