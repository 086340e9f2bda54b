import { evolve, storedForm, type Event, type EventData, type EventType } from '../events/event.js';
import { storable } from '../events/storable.js';
import { Erased, Refusal } from '../refusal.js';
import type { Cause } from '../runs/cause.js';
import type { Run } from '../runs/run.js';
import type { Session } from '../sessions/session.js';
import type { Settings } from '../settings.js';
import type { Instant } from '../time.js';
import type { Actor } from '../values.js';
import { pausable, pausably, type Pausable } from './pausable.js';
import type { Tree } from './tree.js';

/** All that a decider may know of the world besides its tree. */
export interface Context {
  now: Instant;
  actor: Actor;
  cause?: Cause;
  settings: Settings;
  newId(): string;
  /** Whether this tree may be given events of that format revision. */
  canWrite(revision: number): boolean;
  isSpawningPaused(): boolean;
  /** Sees each event before it is applied. By throwing, it abandons the command. */
  onEmit?(event: Event): void;
}

/** A pure function that emits events or throws. It may be run more than once, and only its last run counts. */
export type Decider<Result> = (d: Decision) => Result;

/** One command while it is decided. Each event is applied as it is emitted, so later rules see its effect. */
export class Decision {
  readonly events: Event[] = [];
  readonly now: Instant;
  readonly settings: Settings;

  constructor(
    readonly tree: Tree,
    private readonly context: Context,
  ) {
    this.now = context.now;
    this.settings = context.settings;
  }

  get cause(): Cause | undefined {
    return this.context.cause;
  }

  newId(): string {
    return this.context.newId();
  }

  /** False while a live pod could read this tree now, and could not with events of that format revision. */
  canWrite(revision: number): boolean {
    return revision === 1 || this.context.canWrite(revision);
  }

  assertCanWrite(revision: number, what: string): void {
    if (this.canWrite(revision)) return;
    throw new Refusal(
      'upgrade_in_progress',
      `${what} needs storage format ${revision}, which a live pod of an older release cannot read: try again once every pod is upgraded`,
    );
  }

  assertSpawningNotPaused(): void {
    if (!this.context.isSpawningPaused()) return;
    throw new Refusal('spawning_paused', 'an admin has paused spawning (PUT /v1/admin/spawning)');
  }

  run(id: string): Run {
    return this.tree.get('run', id);
  }

  session(key: string): Session {
    return this.tree.get('session', key);
  }

  /** `about` is a run, or the key of a session. Returns the data as it will be read back. */
  emit<Type extends EventType>(
    about: Pick<Run, 'id' | 'sessionKey'> | string,
    type: Type,
    data: EventData<Type>,
  ): EventData<Type> {
    const clean = storable(data);
    const stored = storedForm(type, clean);
    this.assertCanWrite(stored.revision, `this request (${type}, version ${stored.version})`);
    const event = {
      seq: this.tree.seq + 1,
      type,
      version: stored.version,
      at: this.now,
      sessionKey: typeof about === 'string' ? about : about.sessionKey,
      runId: typeof about === 'string' ? null : about.id,
      actor: this.context.actor,
      data: stored.data,
    } as Event;
    this.context.onEmit?.(event);
    evolve(this.tree, event);
    this.events.push(event);
    return clean;
  }

  /** All or nothing: if `decider` throws, the tree and the events are as they were. */
  atomically<Result>(decider: Decider<Result>): Result {
    const undo = this.savepoint();
    try {
      return decider(this);
    } catch (error) {
      undo();
      throw error;
    }
  }

  /** What `decider` would answer, with nothing kept. */
  dryRun<Result>(decider: Decider<Result>): Result {
    const undo = this.savepoint();
    try {
      return decider(this);
    } finally {
      undo();
    }
  }

  private savepoint(): () => void {
    const [undoTree, count] = [this.tree.savepoint(), this.events.length];
    return () => {
      undoTree();
      this.events.length = count;
    };
  }
}

/** All or nothing, like `Decision.atomically`. */
export const decide = pausable(function* <Result>(
  tree: Tree,
  context: Context,
  decider: Decider<Result>,
): Pausable<{ events: Event[]; result: Result }> {
  if (tree.peek('session', tree.rootKey)?.erasedAt) throw new Erased('session', tree.rootKey);
  const decision = new Decision(tree, context);
  const undo = tree.savepoint();
  try {
    return { result: yield* pausably(decider, decision), events: decision.events };
  } catch (error) {
    undo();
    throw error;
  }
});
