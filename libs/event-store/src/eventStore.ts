import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { clock } from '#clock/clock';
import type { Database, Queryable } from '#database/database';
import { Outage } from '#database/outage';
import type { Event } from '#domain/events/event';
import type { Cause } from '#domain/runs/cause';
import type { Settings } from '#domain/settings';
import { erasesTree, type Commit } from '#domain/tree/commit';
import type { Decider } from '#domain/tree/decision';
import type { Actor } from '#domain/values';
import { BatchSpecs } from '#read-models/projections/batchSpecs';
import { loadEntities } from '#read-models/projections/load';
import { ProjectionRows } from '#read-models/projections/upsert';
import { append } from './append.js';
import { Batch, decideBatches, type Command, type ContextFor, type PendingCommit } from './batch.js';
import { COMMIT_BYTES } from './commitSize.js';
import { Snapshots, type Snapshot } from './snapshots.js';
import { findCommitted, lockTree, tryLockTree } from './trees.js';

export interface EventStoreOptions {
  /** For group commits, which must not wait behind reads. */
  groupDb: Queryable;
  db: Database;
  settingsFor(tenant: string): Settings;
  /** Called after each commit, before its commands are answered. It must not throw. */
  onCommit(commit: Commit): void;
  onAppend(seconds: number): void;
  /** A group commit failed. Its commands are then tried under each tree's lock, so no caller may ever see the error. */
  onGroupError(error: unknown): void;
}

export interface Outcome<Result> {
  result: Result;
  events: Event[];
}

// A second group lets one commit sync to disk while the next is decided.
export const GROUPS_IN_FLIGHT = 2;
const MAX_COMMANDS_PER_TREE = 128;
const MAX_TREES_PER_GROUP = 128;
const RETRY_MS = 250;
// Waiting for a lock takes a connection, and reads need the rest of the pool. Further trees poll for their lock.
const MAX_LOCK_WAITERS = 4;
const LOCK_POLL_MS = 20;
// Each holds a connection for long, and several copies of its events.
const LARGE_COMMITS_IN_FLIGHT = 2;

/**
 * Runs commands against trees. Commands that arrive while a commit is in flight share the next one, which takes no lock
 * beyond its single statement. A tree that loses that race, fails in any way or has a large command is committed alone,
 * under its row lock.
 */
export class EventStore {
  private readonly waiting = new Map<string, Command[]>();
  private readonly busy = new Set<string>();
  private readonly snapshots = new Snapshots();
  private readonly batchSpecs = new BatchSpecs();
  private readonly largeCommits = pLimit(LARGE_COMMITS_IN_FLIGHT);
  private groups = 0;
  private lockWaiters = 0;
  private scheduled = false;
  private closing = false;

  constructor(private readonly options: EventStoreOptions) {}

  /** Resolves once the decider's events are committed. A refusal is only ever based on current state. */
  execute<Result>(
    treeId: string,
    actor: Actor,
    decider: Decider<Result>,
    retryOnOutage = false,
    cause?: Cause,
  ): Promise<Outcome<Result>> {
    return new Promise((resolve, reject) => {
      const commands = this.waiting.get(treeId) ?? [];
      commands.push({ actor, cause, decider, retryOnOutage, resolve: resolve as Command['resolve'], reject });
      this.waiting.set(treeId, commands);
      this.schedule();
    });
  }

  /** A tree as this pod last saw it, if it has. It may be stale, or ahead of its head, and is not to be changed. */
  peek(treeId: string): Snapshot | undefined {
    return this.snapshots.peek(treeId);
  }

  /** Saves a failed append when it is known that another pod has written. */
  noteHead(treeId: string, seq: number): void {
    if ((this.snapshots.peek(treeId)?.head.seq ?? seq) < seq) this.snapshots.delete(treeId);
  }

  /** From now on no command is retried during an outage. */
  stopWaiting(): void {
    this.closing = true;
  }

  private schedule(): void {
    if (this.scheduled || this.waiting.size === 0 || this.groups >= GROUPS_IN_FLIGHT) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      const batches = this.takeBatches();
      if (batches.length > 0) void this.commitGroup(batches);
    });
  }

  private takeBatches(): Batch[] {
    const batches: Batch[] = [];
    const limits = { maxBytes: COMMIT_BYTES / Math.min(this.waiting.size, MAX_TREES_PER_GROUP), pause: null };
    for (const [treeId, commands] of this.waiting) {
      if (this.busy.has(treeId)) continue;
      this.busy.add(treeId);
      batches.push(
        new Batch(treeId, commands.splice(0, MAX_COMMANDS_PER_TREE), this.snapshots.get(treeId) ?? null, limits),
      );
      if (commands.length === 0) this.waiting.delete(treeId);
      if (batches.length === MAX_TREES_PER_GROUP) break;
    }
    return batches;
  }

  private async commitGroup(batches: readonly Batch[]): Promise<void> {
    this.groups++;
    this.schedule();
    const pendingByBatch = new Map<Batch, PendingCommit>();
    const written = await this.write(this.options.groupDb, batches, pendingByBatch).catch((error: unknown) => {
      this.options.onGroupError(error);
      return null;
    });
    this.groups--;
    for (const batch of batches) {
      const pending = pendingByBatch.get(batch);
      if (pending && written?.has(batch)) {
        this.finishCommit(batch.treeId, pending);
        this.busy.delete(batch.treeId);
      } else {
        const commit = (): Promise<void> =>
          this.commitUnderLock(batch.treeId, batch.commands, pending && !written ? [pending] : []);
        void (batch.isLarge ? this.largeCommits(commit) : commit()).then(() => {
          this.busy.delete(batch.treeId);
          this.schedule();
        });
      }
    }
    this.schedule();
  }

  /** Fills `pendingByBatch` before it writes, so that the caller has them if the outcome is lost. */
  private async write(
    db: Queryable,
    batches: readonly Batch[],
    pendingByBatch: Map<Batch, PendingCommit>,
  ): Promise<Set<Batch>> {
    await decideBatches(
      batches,
      (actor, tenant) => this.contextFor(actor, tenant),
      (needs) => loadEntities(db, needs, this.batchSpecs),
    );
    const rows = new ProjectionRows();
    for (const batch of batches.filter(({ hasConflict, isLarge }) => !hasConflict && !isLarge)) {
      pendingByBatch.set(batch, await batch.prepareCommit(rows));
    }
    const began = performance.now();
    const updated = await append(db, [...pendingByBatch.values()], rows);
    if (updated.size > 0) this.options.onAppend((performance.now() - began) / 1000);
    return new Set(
      batches.filter((batch) => updated.has(batch.treeId) || pendingByBatch.get(batch)?.events.length === 0),
    );
  }

  /** `unconfirmed` are earlier writes of these commands that may have been committed. Never rejects. */
  private async commitUnderLock(
    treeId: string,
    commands: readonly Command[],
    unconfirmed: PendingCommit[],
  ): Promise<void> {
    for (let outages = 0; commands.length > 0; outages++) {
      this.snapshots.delete(treeId);
      let isInDoubt = unconfirmed.length > 0;
      try {
        const pending = await this.withTreeLock(treeId, async (db) => {
          const committed = await findCommitted(db, unconfirmed);
          if (committed) return committed;
          isInDoubt = false;
          return this.writeLocked(db, treeId, commands, unconfirmed);
        });
        return this.finishCommit(treeId, pending);
      } catch (error) {
        // While they may have been committed, no error is reason to decide them again.
        if (!(error instanceof Outage) && !isInDoubt) return this.commitOneByOne(treeId, commands, error);
        // The first may be only a pooled connection that had died.
        if (outages === 0) continue;
        const outage = error instanceof Outage ? error : new Outage(error);
        commands = this.rejectUnlessRetried(commands, outage);
        this.waiting.set(treeId, this.rejectUnlessRetried(this.waiting.get(treeId) ?? [], outage));
        if (this.waiting.get(treeId)?.length === 0) this.waiting.delete(treeId);
        if (commands.length > 0) await sleep(RETRY_MS * (1 + Math.random()));
      }
    }
  }

  private async withTreeLock(treeId: string, work: (db: Queryable) => Promise<PendingCommit>): Promise<PendingCommit> {
    const { db } = this.options;
    while (this.lockWaiters >= MAX_LOCK_WAITERS) {
      const pending = await db.transaction(async (tx) => (await tryLockTree(tx, treeId)) && work(tx));
      if (pending) return pending;
      await sleep(LOCK_POLL_MS * (1 + Math.random()));
    }
    this.lockWaiters++;
    return db.transaction((tx) => lockTree(tx, treeId).then(() => work(tx))).finally(() => this.lockWaiters--);
  }

  private async writeLocked(
    db: Queryable,
    treeId: string,
    commands: readonly Command[],
    unconfirmed: PendingCommit[],
  ): Promise<PendingCommit> {
    // A query, so that Postgres does not take the transaction for abandoned. A quick answer is read in the same turn.
    const pause = (): Promise<unknown> => db.query('SELECT').then(() => nextTurn());
    const batch = new Batch(treeId, commands, null, { maxBytes: COMMIT_BYTES, pause });
    const pendingByBatch = new Map<Batch, PendingCommit>();
    const written = await this.write(db, [batch], pendingByBatch);
    const pending = pendingByBatch.get(batch);
    if (!pending) throw new Error(`tree ${treeId} moved while it was locked`);
    // Under the lock, an append is only skipped if an older pod joined, or spawning was paused, after the decision.
    if (!written.has(batch)) return this.writeLocked(db, treeId, commands, unconfirmed);
    unconfirmed.push(pending);
    return pending;
  }

  /** Finds the command that caused an error, so that it alone fails. */
  private async commitOneByOne(treeId: string, commands: readonly Command[], error: unknown): Promise<void> {
    if (commands.length === 1) return commands[0]?.reject(error);
    for (const command of commands) await this.commitUnderLock(treeId, [command], []);
  }

  /** Returns the commands that go on waiting. */
  private rejectUnlessRetried(commands: readonly Command[], outage: Outage): Command[] {
    const isRetried = (command: Command): boolean => command.retryOnOutage && !this.closing;
    for (const command of commands) if (!isRetried(command)) command.reject(outage);
    return commands.filter(isRetried);
  }

  private finishCommit(treeId: string, pending: PendingCommit): void {
    const { snapshot, events, changed, requestIds, deferred } = pending;
    if (deferred.length > 0) this.waiting.set(treeId, [...deferred, ...(this.waiting.get(treeId) ?? [])]);
    if (snapshot && !erasesTree(pending)) this.snapshots.keep(snapshot);
    else this.snapshots.delete(treeId);
    if (snapshot && events.length > 0) this.options.onCommit({ head: snapshot.head, events, changed, requestIds });
    pending.answerCommands();
  }

  private contextFor(actor: Actor, tenant: string): ReturnType<ContextFor> {
    return { actor, now: clock.instant(), settings: this.options.settingsFor(tenant), newId: randomUUID };
  }
}
