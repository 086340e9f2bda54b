import { setImmediate } from 'node:timers/promises';
import type { StoredEvent } from '#domain/events/event';
import type { Database, Queryable } from '#database/database';
import { EVENT_COLUMNS, eventsWithin } from '#read-models/queries/events';
import { PART_BYTES, partOf, type Sized } from '#read-models/queries/withinBytes';
import { planPages, type Span } from './planPages.js';
import type { ListedTree, Scope } from '#read-models/queries/scope';

export interface LogPage<Item> {
  /** The trees that begin on this page. */
  trees: ListedTree[];
  items: Item[];
}

export interface PageReader<Item> {
  /** One item for each event of the spans, in their order. */
  read(spans: Span[]): Promise<Item[]>;
  /** How many pages it is asked for before they are needed. */
  ahead: number;
}

const MAX_EVENTS_PER_PART = 1000;

const OF_SPANS = `
  SELECT e.* FROM unnest($1::uuid[], $2::int[], $3::int[], $4::bool[]) AS span(id, first, last, ends_tree), LATERAL (
    SELECT * FROM events WHERE tree_id = span.id AND seq >= span.first
      AND seq <= greatest(span.last, (SELECT seq FROM erasures WHERE tree_id = span.id AND span.ends_tree))
    ORDER BY seq
  ) AS e`;
const ALL_OF_SPANS = { name: 'events_of_spans', text: `SELECT ${EVENT_COLUMNS} FROM (${OF_SPANS}) AS e` };
const PART_OF_SPANS = { name: 'part_of_spans', text: eventsWithin(OF_SPANS, MAX_EVENTS_PER_PART, PART_BYTES) };

const columnsOf = (spans: readonly Span[]): unknown[] =>
  (['treeId', 'first', 'last', 'endsTree'] as const).map((field) => spans.map((span) => span[field]));

/** In one statement, however long that takes, so it is for a pool without timeouts. It holds one event at a time. */
export const mapSpans = <Item>(
  db: Database,
  spans: readonly Span[],
  map: (event: StoredEvent) => Item,
): Promise<Item[]> => db.mapRows(ALL_OF_SPANS, columnsOf(spans), map);

/** In one part, unless the events are large. */
export async function* readSpans(db: Queryable, spans: readonly Span[]): AsyncGenerator<StoredEvent[]> {
  for (let rest = spans; rest.length > 0;) {
    const { rows, hasMore } = partOf(await db.query<Sized<StoredEvent>>(PART_OF_SPANS, columnsOf(rest)));
    const last = rows.at(-1);
    if (last) yield rows;
    if (!last || !hasMore) return;
    rest = rest
      .slice(rest.findIndex(({ treeId }) => treeId === last.treeId))
      .map((span, index) => (index === 0 ? { ...span, first: last.seq + 1 } : span));
  }
}

/** Tree after tree, each as far as it went when it was listed. It holds no lock, and no connection between pages. */
export async function* readLog<Item>(
  db: Queryable,
  scope: Scope,
  reader: PageReader<Item>,
): AsyncGenerator<LogPage<Item>> {
  const coming: Promise<LogPage<Item>>[] = [];
  for await (const { trees, spans } of planPages(db, scope)) {
    const page = reader.read(spans).then((items) => ({ trees, items }));
    // Its failure is met at its turn, or is of no interest if the caller has left.
    page.catch(() => undefined);
    coming.push(page);
    // The query leaves only on a later turn of the event loop, and the caller's work takes none.
    await setImmediate();
    yield* coming.splice(0, coming.length - reader.ahead);
  }
  yield* coming;
}
