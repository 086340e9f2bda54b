import type { Queryable } from '#database/database';
import type { StoredEvent } from '#domain/events/event';

/** Waits for the tree's row lock, which lasts until the transaction ends. */
export async function lockTree(db: Queryable, treeId: string): Promise<void> {
  await db.query({ name: 'lock_tree', text: 'SELECT FROM trees WHERE id = $1 FOR NO KEY UPDATE' }, [treeId]);
}

/** Returns whether it got the lock. */
export async function tryLockTree(db: Queryable, treeId: string): Promise<boolean> {
  const text = 'SELECT FROM trees WHERE id = $1 FOR NO KEY UPDATE SKIP LOCKED';
  return (await db.query({ name: 'try_lock_tree', text }, [treeId])).length > 0;
}

/** The hash of a write's last event is its id. Under the lock, looking for it shows whether the write was committed. */
export async function findCommitted<Write extends { events: readonly StoredEvent[] }>(
  db: Queryable,
  writes: readonly Write[],
): Promise<Write | undefined> {
  const select = 'SELECT FROM events WHERE tree_id = $1 AND seq = $2 AND hash = $3';
  for (const write of writes) {
    const last = write.events.at(-1);
    if (last && (await db.query(select, [last.treeId, last.seq, last.hash])).length > 0) return write;
  }
  return undefined;
}
