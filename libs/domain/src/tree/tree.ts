import type { Entities, Entity, EntityKey, EntityKind } from './entities.js';
import { abridge, MAX_REPORT_CHARS, type AbridgedRun } from '../runs/abridgedRun.js';
import { hasEnded, type Run } from '../runs/run.js';
import type { Session } from '../sessions/session.js';

export type Need =
  | EntityKey
  /** The unfinished runs of one requester, or of every requester when `id` is `EVERYONE`. */
  | { kind: 'unfinished'; id: string }
  | { kind: 'abridged'; id: string; maxChars: number }
  /** The held runs from this one on: as many as there are commands that ask. */
  | { kind: 'held'; id: string }
  /** The runs before this one in its session. */
  | { kind: 'earlier'; id: string };

export const EVERYONE = '*';

export const isEntityKey = (need: Need): need is EntityKey =>
  need.kind !== 'unfinished' && need.kind !== 'abridged' && need.kind !== 'held' && need.kind !== 'earlier';

/** Thrown by a read of something not loaded. The store loads it, then runs the same pure code again. */
export class NotLoaded extends Error {
  constructor(readonly needs: readonly Need[]) {
    super('not loaded');
  }
}

export interface Change extends EntityKey {
  before: Entity | null;
}

/**
 * The state of one tree at `seq`. It holds only what has been asked for, so a command costs the same in a tree of
 * ten runs and one of 100,000. Entities are never changed in place, which makes undoing a refused command trivial.
 */
export class Tree {
  /** `null` is known to be absent. */
  private readonly entities: Partial<Record<EntityKind, Map<string, Entity | null>>> = {};
  private readonly runIds = new Set<string>();
  private readonly loadedSets = new Set<string>();
  private readonly abridged = new Map<string, AbridgedRun>();
  private changes: Change[] = [];

  /** A `complete` tree has been folded from its first event, so whatever it lacks does not exist. */
  constructor(
    readonly rootKey: string,
    public seq = 0,
    private complete = seq === 0,
  ) {}

  get size(): number {
    return Object.values(this.entities).reduce((sum, { size }) => sum + size, 0);
  }

  get root(): Session {
    return this.get('session', this.rootKey);
  }

  find<Kind extends EntityKind>(kind: Kind, id: string): Entities[Kind] | null {
    const entity = this.entities[kind]?.get(id);
    if (entity === undefined && !this.complete) throw new NotLoaded([{ kind, id }]);
    return (entity ?? null) as Entities[Kind] | null;
  }

  /** Only what is loaded already. */
  peek<Kind extends EntityKind>(kind: Kind, id: string): Entities[Kind] | undefined {
    return (this.entities[kind]?.get(id) ?? undefined) as Entities[Kind] | undefined;
  }

  get<Kind extends EntityKind>(kind: Kind, id: string): Entities[Kind] {
    const entity = this.find(kind, id);
    if (!entity) throw new Error(`the tree has no ${kind} ${id}`);
    return entity;
  }

  /** Asks for all of them at once, where `get` in a loop would load them one by one. */
  getAll<Kind extends EntityKind>(kind: Kind, ids: readonly string[]): Entities[Kind][] {
    const missing = this.complete ? [] : ids.filter((id) => !this.entities[kind]?.has(id));
    if (missing.length) throw new NotLoaded(missing.map((id) => ({ kind, id })));
    return ids.map((id) => this.get(kind, id));
  }

  /** The first of a requester's held runs. Runs that end together each admit one, and so share a load. */
  firstHeld(id: string): Run {
    if (this.complete || this.entities.run?.has(id)) return this.get('run', id);
    throw new NotLoaded([
      { kind: 'run', id },
      { kind: 'held', id },
    ]);
  }

  /** Asks for the runs before this one in its session at once, where following them would load them one by one. */
  preloadEarlierRuns({ previousRunId }: Run): void {
    for (let id = previousRunId; id; id = this.get('run', id).previousRunId) {
      if (this.complete || this.entities.run?.has(id)) continue;
      throw new NotLoaded([
        { kind: 'run', id },
        { kind: 'earlier', id },
      ]);
    }
  }

  /** For describing many runs, whose results might not fit in memory together. */
  abridgedRuns(ids: readonly string[], maxChars = MAX_REPORT_CHARS): AbridgedRun[] {
    const runs = ids.map((id) => {
      // A run is loaded whole before it is changed, so the whole one is never the older.
      const whole = this.complete ? this.get('run', id) : this.peek('run', id);
      return whole ? abridge(whole, maxChars) : this.abridged.get(`${maxChars} ${id}`);
    });
    const missing = ids.filter((_, index) => !runs[index]);
    if (missing.length) throw new NotLoaded(missing.map((id) => ({ kind: 'abridged', id, maxChars })));
    return runs as AbridgedRun[];
  }

  /** Oldest first, so a requester comes before its children. */
  unfinishedRuns(requesterKey: string): Run[] {
    if (!this.complete && !this.loadedSets.has(requesterKey) && !this.loadedSets.has(EVERYONE)) {
      throw new NotLoaded([{ kind: 'unfinished', id: requesterKey }]);
    }
    return this.getAll('run', [...this.runIds])
      .filter((run) => requesterKey === EVERYONE || run.spec.requesterKey === requesterKey)
      .sort((a, b) => a.seq - b.seq);
  }

  /** The session, then each requester above it. */
  lineage(sessionKey: string): Session[] {
    const session = this.get('session', sessionKey);
    return session.spec.requesterKey === null ? [session] : [session, ...this.lineage(session.spec.requesterKey)];
  }

  activeRun(session: Session): Run | null {
    return session.runId === null ? null : this.get('run', session.runId);
  }

  /** The run whose totals and budget cover a sub-agent's descendants, even once it has ended. */
  lastRun(session: Session): Run | null {
    return session.lastRunId === null ? null : this.get('run', session.lastRunId);
  }

  put<Kind extends EntityKind>(kind: Kind, entity: Entities[Kind]): void {
    this.changes.push({ kind, id: entity.id, before: this.entities[kind]?.get(entity.id) ?? null });
    this.set(kind, entity.id, entity);
  }

  update<Kind extends EntityKind>(kind: Kind, id: string, patch: Partial<Entities[Kind]>): void {
    this.put(kind, { ...this.get(kind, id), ...patch });
  }

  /** Returns the way to undo everything that is done after this call. */
  savepoint(): () => void {
    const [seq, count] = [this.seq, this.changes.length];
    return () => {
      for (const { kind, id, before } of this.changes.splice(count).reverse()) this.set(kind, id, before);
      this.seq = seq;
    };
  }

  /** Each entity that was put since the last call, once, with what it was then. */
  takeChanges(): Change[] {
    // By the entity as it is now, which is cheaper to look up than a key made of its kind and id.
    const first = new Map<Entity, Change>();
    for (const change of this.changes.reverse()) first.set(this.get(change.kind, change.id), change);
    this.changes = [];
    return [...first.values()];
  }

  /** Takes what the store found. What is already here is as new or newer, and stays. */
  load(
    needs: readonly Need[],
    found: readonly { kind: EntityKind; entity: Entity }[],
    abridged: readonly AbridgedRun[] = [],
  ): void {
    const offer = (kind: EntityKind, id: string, entity: Entity | null): void => {
      if (!this.entities[kind]?.has(id)) this.set(kind, id, entity);
    };
    for (const { kind, entity } of found) offer(kind, entity.id, entity);
    for (const run of abridged) this.abridged.set(`${run.maxChars} ${run.id}`, run);
    for (const need of needs) {
      if (isEntityKey(need)) offer(need.kind, need.id, null);
      else if (need.kind === 'unfinished') this.loadedSets.add(need.id);
    }
  }

  /** Drops what the unfinished runs have no use for, and returns the rest. Call it between commits. */
  forgetFinished(): Entity[] {
    if (this.complete) this.loadedSets.add(EVERYONE);
    this.complete = false;
    this.abridged.clear();
    const runs = this.getAll('run', [...this.runIds]);
    const inUse = new Set([
      this.rootKey,
      ...runs.flatMap(({ id, sessionKey, spec }) => [id, sessionKey, spec.delegationId]),
    ]);
    const kept: Entity[] = [];
    for (const [kind, entities] of Object.entries(this.entities)) {
      for (const [id, entity] of entities) {
        if (entity && (kind === 'prompt' || inUse.has(id))) kept.push(entity);
        else entities.delete(id);
      }
    }
    return kept;
  }

  private set(kind: EntityKind, id: string, entity: Entity | null): void {
    (this.entities[kind] ??= new Map()).set(id, entity);
    if (kind !== 'run') return;
    if (entity && !hasEnded(entity as Run)) this.runIds.add(id);
    else this.runIds.delete(id);
  }
}
