import type { Event, StoredEvent } from '#domain/events/event';
import { FORMAT_REVISION } from '#domain/events/revisions';
import { Erased, Refusal } from '#domain/refusal';
import type { Cause } from '#domain/runs/cause';
import type { Changed } from '#domain/tree/commit';
import { decide, type Context, type Decider } from '#domain/tree/decision';
import { pausably } from '#domain/tree/pausable';
import { NotLoaded, Tree, type Need } from '#domain/tree/tree';
import type { Actor } from '#domain/values';
import type { Loaded } from '#read-models/projections/load';
import { takeChanged, type ProjectionRows } from '#read-models/projections/upsert';
import type { NewEvents } from './append.js';
import { approximateBytes, isLargeLoad, LARGE_COMMAND_BYTES, LargeCommand } from './commitSize.js';
import { hashEvents } from './hashChain.js';
import type { Snapshot } from './snapshots.js';

export interface Command {
  actor: Actor;
  cause?: Cause;
  decider: Decider<unknown>;
  /** Is retried during an outage, instead of failing as unavailable. */
  retryOnOutage: boolean;
  resolve(outcome: { result: unknown; events: Event[] }): void;
  reject(error: unknown): void;
}

/** A batch that is ready to append. `answerCommands` answers its commands, once it is known to be in the log. */
export interface PendingCommit extends NewEvents {
  snapshot: Snapshot | null;
  events: StoredEvent[];
  changed: Changed[];
  requestIds: ReadonlyMap<number, string>;
  /** The commands that did not fit, and are for the next commit. */
  deferred: Command[];
  answerCommands(): void;
}

export interface BatchLimits {
  /** Once its events are this large, it decides no further command. */
  maxBytes: number;
  /** Lets other work have the event loop during a large command. `null` in a group, which takes no large command. */
  pause: (() => Promise<unknown>) | null;
}

/** How many runs are decided, or events and rows prepared, between two pauses. */
const SLICE = 500;
const ENTRY_BYTES = 32;

const isSameHead = (a: Loaded['head'], b: Loaded['head']): boolean =>
  a.seq === b.seq && a.hash === b.hash && a.repairs === b.repairs;

function whyUnusable({ head: { treeId, rootKey, seq, erased, revision }, found }: Loaded): Refusal | null {
  if (erased) return new Erased('session', rootKey);
  if (revision > FORMAT_REVISION) {
    return new Refusal('unavailable', `tree ${treeId} has events from a newer release, which this pod cannot read`);
  }
  // Every load brings the top-level session. Deciding without it could begin the log again.
  if (seq === 0 || found.some(({ entity }) => entity.id === rootKey)) return null;
  return new Refusal(
    'unavailable',
    `the projections of tree ${treeId} are missing: run "offshoot projections rebuild"`,
  );
}

export type ContextFor = (actor: Actor, tenant: string) => Omit<Context, 'canWrite' | 'isSpawningPaused'>;

/** One attempt to decide the waiting commands of one tree. */
export class Batch {
  private undecided: Command[];
  private events: Event[] = [];
  private readonly requestIds = new Map<number, string>();
  private bytes = 0;
  private spawns = false;
  private deferred: Command[] = [];
  private answers: (() => void)[] = [];
  /** Whether its head has been read from the database during this attempt. */
  private isFresh = false;
  /** Another writer appended between two of its loads. */
  hasConflict = false;
  /** It has a command that is too large for a group. */
  isLarge = false;

  constructor(
    readonly treeId: string,
    readonly commands: readonly Command[],
    private snapshot: Snapshot | null,
    private readonly limits: BatchLimits,
  ) {
    this.undecided = [...commands];
  }

  /** Decides what it can. Returns what must be loaded first for the rest, or `null` when it is done. */
  async decide(contextFor: ContextFor): Promise<Need[] | null> {
    if (this.hasConflict || (this.isFresh && this.undecided.length === 0)) return null;
    // An empty tree cannot answer anything, but it shows what each command reads first.
    const tree = this.snapshot?.tree ?? new Tree('', -1);
    const needs: Need[][] = [];
    for (const command of this.undecided.splice(0)) {
      const missing = await this.decideOne(tree, command, contextFor(command.actor, this.snapshot?.head.tenant ?? ''));
      if (!missing) continue;
      needs.push([...missing]);
      this.undecided.push(command);
    }
    if (!this.snapshot) this.startOver();
    const needed = needs.flat();
    this.isLarge ||= !this.limits.pause && isLargeLoad(tree, needed);
    if (this.isLarge) return null;
    // How many runs are unfinished is known only from the top-level session, which comes with the head.
    if (this.undecided.length > 0) return this.snapshot ? needed : needed.filter(({ kind }) => kind !== 'unfinished');
    // With nothing to append, only a read of the head can show that the answers did not come from stale state.
    return this.events.length > 0 || this.isFresh ? null : [];
  }

  load(needs: readonly Need[], loaded: Loaded | undefined): void {
    if (!loaded) return this.refuseAll(new Refusal('not_found', `there is no tree ${this.treeId}`));
    const refusal = whyUnusable(loaded);
    if (refusal) return this.refuseAll(refusal);
    // After the first load, a pause is left for the append to find, so that a locked tree has no conflict.
    const missedPause = !this.isFresh && this.spawns && loaded.head.spawningPaused;
    if (!this.snapshot || missedPause || !isSameHead(loaded.head, this.snapshot.head)) {
      this.hasConflict = this.isFresh;
      this.snapshot = { head: loaded.head, tree: new Tree(loaded.head.rootKey, loaded.head.seq), bytes: 1 };
      this.startOver();
    }
    this.snapshot.head = loaded.head;
    this.snapshot.tree.load(needs, loaded.found, loaded.abridged);
    // What was not found is remembered too, under an id that a caller may have chosen.
    this.snapshot.bytes += needs.reduce((sum, { id }) => sum + id.length + ENTRY_BYTES, loaded.bytes);
    this.isFresh = true;
  }

  /** Adds its projections to `rows`. A large commit is prepared in slices, with a pause before each. */
  async prepareCommit(rows: ProjectionRows): Promise<PendingCommit> {
    const { snapshot, answers, deferred, requestIds, spawns } = this;
    const answerCommands = (): void => answers.forEach((answer) => answer());
    const events: StoredEvent[] = [];
    const envelopes: string[] = [];
    const dataJson: string[] = [];
    const repairs = snapshot?.head.repairs ?? 0;
    const prepared = { events, envelopes, dataJson, repairs, spawns, requestIds, deferred, answerCommands };
    if (!snapshot) return { snapshot, changed: [], ...prepared };
    const next = { ...snapshot, head: { ...snapshot.head, seq: snapshot.tree.seq } };
    const changed = takeChanged(snapshot.tree);
    const count = Math.max(this.events.length, changed.length);
    for (let from = 0; from < count; from += SLICE) {
      if (count > SLICE) await this.limits.pause?.();
      const slice = this.events.slice(from, from + SLICE);
      events.push(...hashEvents(next.head, slice, (json) => envelopes.push(json)));
      for (const { data } of slice) dataJson.push(JSON.stringify(data));
      next.head.hash = events.at(-1)?.hash ?? next.head.hash;
      next.bytes += rows.add(next.head, changed.slice(from, from + SLICE));
    }
    return { snapshot: next, changed, ...prepared };
  }

  private startOver(): void {
    [this.undecided, this.deferred, this.events, this.answers, this.bytes] = [[...this.commands], [], [], [], 0];
    this.requestIds.clear();
    this.spawns = false;
  }

  /** A cached yes is checked by the append. A cached no may be out of date, so the head is read again. */
  private readonly canWrite = (revision: number): boolean => {
    if (this.snapshot && revision <= this.snapshot.head.writable) return true;
    if (!this.isFresh) throw new NotLoaded([]);
    return false;
  };

  /** Likewise, a cached no is checked by the append, and a cached yes is read again. */
  private readonly isSpawningPaused = (): boolean => {
    const isPaused = this.snapshot?.head.spawningPaused ?? false;
    if (isPaused && !this.isFresh) throw new NotLoaded([]);
    this.spawns ||= !isPaused;
    return isPaused;
  };

  private async decideOne(
    tree: Tree,
    command: Command,
    context: ReturnType<ContextFor>,
  ): Promise<readonly Need[] | null> {
    if (this.isLarge || this.bytes >= this.limits.maxBytes) {
      this.deferred.push(command);
      return null;
    }
    let bytes = 0;
    const onEmit = (event: Event): void => {
      bytes += approximateBytes(event);
      if (!this.limits.pause && bytes > LARGE_COMMAND_BYTES) throw new LargeCommand();
    };
    const { cause, decider } = command;
    const { canWrite, isSpawningPaused } = this;
    const work = pausably(decide, tree, { cause, canWrite, isSpawningPaused, onEmit, ...context }, decider);
    for (let steps = 1; ; steps++) {
      // Outside the try: a pause that fails is the commit's failure, not the command's.
      if (steps % SLICE === 0) await this.limits.pause?.();
      try {
        const { done, value: outcome } = work.next();
        if (!done) continue;
        this.bytes += bytes;
        const requestId = cause?.requestId;
        for (const event of outcome.events) {
          this.events.push(event);
          if (requestId) this.requestIds.set(event.seq, requestId);
        }
        this.answers.push(() => command.resolve(outcome));
      } catch (error) {
        if (error instanceof NotLoaded) return error.needs;
        if (error instanceof LargeCommand) this.isLarge = true;
        else this.answers.push(() => command.reject(error));
      }
      return null;
    }
  }

  private refuseAll(refusal: Refusal): void {
    this.answers = this.commands.map((command) => () => command.reject(refusal));
    [this.snapshot, this.undecided, this.deferred, this.events, this.isFresh] = [null, [], [], [], true];
  }
}

export type Load = (needsByTree: Map<string, Need[]>) => Promise<Map<string, Loaded>>;

/** Decides every batch, loading what they all lack in one query a round. */
export async function decideBatches(batches: readonly Batch[], contextFor: ContextFor, load: Load): Promise<void> {
  for (let open = batches; open.length > 0;) {
    const needsByTree = new Map<string, Need[]>();
    for (const batch of open) {
      const needs = await batch.decide(contextFor);
      if (needs) needsByTree.set(batch.treeId, needs);
    }
    open = open.filter(({ treeId }) => needsByTree.has(treeId));
    if (open.length === 0) return;
    const loaded = await load(needsByTree);
    for (const batch of open) batch.load(needsByTree.get(batch.treeId) ?? [], loaded.get(batch.treeId));
  }
}
