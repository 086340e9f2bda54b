import type { StoredEvent } from '#domain/events/event';
import type { Queryable } from '../database.js';
import { EVENT_COLUMNS, eventPages, LAST_SEQ } from '../queries/events.js';
import { readAhead } from './readAhead.js';
import { treePages, type ListedTree, type Scope } from './scope.js';

export interface LogPage {
  /** The trees that begin on this page. */
  trees: ListedTree[];
  events: StoredEvent[];
}

const PAGE = 500;

const OF_TREES = {
  name: 'events_of_trees',
  text: `
    SELECT e.* FROM unnest($1::uuid[], $2::int[]) AS listed(id, through), LATERAL (
      SELECT ${EVENT_COLUMNS} FROM events WHERE tree_id = listed.id AND seq <= listed.through ORDER BY seq
    ) AS e`,
};

/** Small trees share a page. A tree that is longer than one stands alone. */
function* groupsOf(trees: readonly ListedTree[]): Generator<ListedTree[]> {
  let [group, size]: [ListedTree[], number] = [[], 0];
  for (const tree of trees) {
    if (group.length > 0 && size + tree.lastSeq > PAGE) {
      yield group;
      [group, size] = [[], 0];
    }
    group.push(tree);
    size += tree.lastSeq;
  }
  if (group.length > 0) yield group;
}

async function* pagesOf(db: Queryable, scope: Scope): AsyncGenerator<LogPage> {
  for await (const listed of treePages(db, scope)) {
    for (const trees of groupsOf(listed)) {
      const long = trees.find(({ lastSeq }) => lastSeq > PAGE);
      if (long) {
        yield { trees, events: [] };
        // From below 1, where only a forged event could be.
        const range = { treeId: long.treeId, after: -LAST_SEQ - 1, through: long.lastSeq, limit: PAGE };
        for await (const events of eventPages(db, range)) yield { trees: [], events };
      } else {
        const columns = [trees.map(({ treeId }) => treeId), trees.map(({ lastSeq }) => lastSeq)];
        yield { trees, events: await db.query(OF_TREES, columns) };
      }
    }
  }
}

/** Tree after tree, each as far as it went when it was listed. It holds no lock, and no connection between pages. */
export const readLog = (db: Queryable, scope: Scope): AsyncGenerator<LogPage> => readAhead(pagesOf(db, scope));
