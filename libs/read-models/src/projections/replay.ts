import type { Queryable } from '#database/database';
import { evolve, revisionOf, type StoredEvent } from '#domain/events/event';
import { Refusal } from '#domain/refusal';
import type { TreeHead } from '#domain/tree/commit';
import type { Entities, EntityKey, EntityKind } from '#domain/tree/entities';
import { isEntityKey, NotLoaded, Tree, type Need } from '#domain/tree/tree';
import { eventParts } from '../queries/events.js';
import { readAhead } from './readAhead.js';
import { ReplayedRows } from './replayedRows.js';
import { takeChanged } from './upsert.js';

export class UnknownEvent extends Refusal {
  constructor({ treeId, seq, type, version }: StoredEvent) {
    super('unavailable', `seq ${seq} of tree ${treeId} is ${type} version ${version}, from a newer release`);
  }
}

/** How many events are read at a time, and how many entities may stay in memory. */
const LIMITS = { page: 500, entities: 1000 };
/** Entities grow by no more than their events, so this bounds them where a few are large. */
const MAX_FOLDED_BYTES = 16_000_000;

/** Folds a tree's events from the first. Memory stays flat, however large the tree. */
export class Replay {
  readonly rows: ReplayedRows;
  private tree: Tree;
  private foldedBytes = 0;

  /** Events never change, so they are read ahead through `db`, while `transaction` holds the rows. */
  constructor(
    private readonly db: Queryable,
    transaction: Queryable,
    private readonly head: Omit<TreeHead, 'seq' | 'hash'>,
    private readonly limits = LIMITS,
  ) {
    this.rows = new ReplayedRows(transaction, head);
    this.tree = new Tree(head.rootKey);
  }

  /** Goes on from where it stopped. */
  async advance(through: number, onEvents: (count: number) => void): Promise<void> {
    if (through <= this.tree.seq) return;
    const range = { treeId: this.head.treeId, after: this.tree.seq, through, limit: this.limits.page };
    for await (const { rows: events, bytes } of readAhead(eventParts(this.db, range))) {
      if (this.tree.size > this.limits.entities || this.foldedBytes > MAX_FOLDED_BYTES) {
        await this.rows.startSpill();
        this.tree = new Tree(this.head.rootKey, this.tree.seq, false);
        this.foldedBytes = 0;
      }
      this.foldedBytes += bytes;
      events.forEach((event, index) => {
        if (revisionOf(event) === Infinity) throw new UnknownEvent(event);
        if (event.seq !== this.tree.seq + index + 1) throw missing(this.tree.seq + index + 1);
      });
      if (this.rows.spilled) await this.load(namedBy(events));
      for (let needs = this.fold(events); needs.length > 0; needs = this.fold(events)) await this.load(needs);
      this.rows.keep(takeChanged(this.tree));
      onEvents(events.length);
    }
    await this.rows.lastSpill;
    if (this.tree.seq < through) throw missing(this.tree.seq + 1);
  }

  /** In the order of `ids`, without those that do not exist yet. */
  async read<Kind extends EntityKind>(kind: Kind, ids: readonly string[]): Promise<Entities[Kind][]> {
    await this.load(ids.map((id) => ({ kind, id })));
    return ids.flatMap((id) => this.tree.find(kind, id) ?? []);
  }

  /** All or nothing. It goes on past an event that lacks something, so that one query can fetch for the whole page. */
  private fold(events: readonly StoredEvent[]): Need[] {
    const undo = this.tree.savepoint();
    const needs: Need[] = [];
    for (const event of events) {
      try {
        evolve(this.tree, event);
      } catch (error) {
        if (error instanceof NotLoaded) needs.push(...error.needs);
        else if (needs.length === 0)
          throw new Error(`seq ${event.seq} cannot be replayed: ${(error as Error).message}`, { cause: error });
      }
    }
    if (needs.length > 0) undo();
    return needs;
  }

  private async load(needs: readonly Need[]): Promise<void> {
    if (!this.rows.spilled) return;
    if (!needs.every(isEntityKey)) throw new Error('a replay cannot load a set of runs');
    const absent = needs.filter(({ kind, id }) => !this.tree.peek(kind, id));
    if (absent.length > 0) this.tree.load(absent, await this.rows.fetch(absent));
  }
}

const missing = (seq: number): Error => new Error(`seq ${seq} is missing from the log: run "offshoot audit verify"`);

/** The sessions and runs that the events are about, except those that they create. */
function namedBy(events: readonly StoredEvent[]): EntityKey[] {
  const seen = new Set<string>();
  const keys: EntityKey[] = [];
  const add = (kind: EntityKind, id: string | null, isNew: boolean): void => {
    if (id === null || seen.has(id)) return;
    seen.add(id);
    if (!isNew) keys.push({ kind, id });
  };
  for (const { type, sessionKey, runId } of events) {
    add('session', sessionKey, type === 'session.created');
    add('run', runId, type === 'run.spawned');
  }
  return keys;
}
