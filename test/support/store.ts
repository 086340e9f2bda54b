import { randomUUID } from 'node:crypto';
import { DeploymentRepository } from '#cluster/deploymentRepository';
import { DeploymentRow } from '#cluster/deploymentRow';
import { PodRow } from '#cluster/podRow';
import { WorkRepository } from '#cluster/workRepository';
import { Database, type Queryable } from '#database/database';
import { openDataSource } from '#database/dataSource';
import { migrate } from '#database/migrate';
import type { StoredEvent } from '#domain/events/event';
import { createSession, type SessionRequest } from '#domain/sessions/sessions';
import type { Commit } from '#domain/tree/commit';
import type { Decider } from '#domain/tree/decision';
import { EventStore, GROUPS_IN_FLIGHT } from '#event-store/eventStore';
import { EventRow } from '#read-models/entities/eventRow';
import { ItemRow } from '#read-models/entities/itemRow';
import { RunRow } from '#read-models/entities/runRow';
import { SessionRow } from '#read-models/entities/sessionRow';
import { readEvents } from '#read-models/queries/events';
import { READ_MODEL_ENTITIES } from '#read-models/readModelsModule';
import { EventRepository } from '#read-models/repositories/eventRepository';
import { ItemRepository } from '#read-models/repositories/itemRepository';
import { ProjectionRepository } from '#read-models/repositories/projectionRepository';
import { RunRepository } from '#read-models/repositories/runRepository';
import { SessionRepository } from '#read-models/repositories/sessionRepository';
import { TranscriptRepository } from '#read-models/repositories/transcriptRepository';
import { settingsWith } from '../../libs/domain/test/support/settings.js';
import { ROOT, sessionRequest } from '../../libs/domain/test/support/world.js';
import { freshDatabase } from './postgres.js';

export async function migratedDatabase(): Promise<string> {
  const url = await freshDatabase();
  const db = new Database(url);
  await migrate(db, url);
  await db.close();
  return url;
}

/** Every repository, on one pool. */
export async function openRepositories(url: string, connections?: number) {
  const source = await openDataSource(url, [...READ_MODEL_ENTITIES, PodRow, DeploymentRow], { connections });
  const db = source.toDatabase();
  const [eventRows, runRows, sessionRows] = [
    source.getRepository(EventRow),
    source.getRepository(RunRow),
    source.getRepository(SessionRow),
  ];
  const projections = new ProjectionRepository(db, source);
  const events = new EventRepository(db, eventRows, eventRows);
  return {
    source,
    db,
    projections,
    events,
    transcripts: new TranscriptRepository(events, projections),
    sessions: new SessionRepository(db, sessionRows, sessionRows),
    runs: new RunRepository(db, runRows, runRows),
    items: new ItemRepository(db, source.getRepository(ItemRow)),
    work: new WorkRepository(source),
    deployment: new DeploymentRepository(source.getRepository(DeploymentRow)),
  };
}

export type Repositories = Awaited<ReturnType<typeof openRepositories>>;

/** One event that a test can tell apart from others. */
export const note =
  (text: string): Decider<string> =>
  (d) =>
    d.emit(ROOT, 'notice.queued', { text, wakes: false }).text;

/** The store as one pod has it. */
export class TestPod {
  readonly db: Database;
  readonly log: EventStore;
  readonly commits: Commit[] = [];
  /** The names of the statements of its group commits. */
  readonly statements: string[] = [];
  readonly groupErrors: unknown[] = [];
  failNextGroupStatement: Error | undefined;
  readonly groupDb: Database;

  constructor(url: string, onCommit?: (commit: Commit) => void) {
    this.db = new Database(url);
    this.groupDb = new Database(url, { connections: GROUPS_IN_FLIGHT });
    const groupDb: Queryable = {
      query: (statement, values) => {
        if (typeof statement !== 'string' && statement.name) this.statements.push(statement.name);
        const failure = this.failNextGroupStatement;
        this.failNextGroupStatement = undefined;
        return failure ? Promise.reject(failure) : this.groupDb.query(statement, values);
      },
    };
    this.log = new EventStore({
      db: this.db,
      groupDb,
      settingsFor: () => settingsWith(),
      onCommit: (commit) => {
        this.commits.push(commit);
        onCommit?.(commit);
      },
      onAppend: () => undefined,
      onGroupError: (error) => this.groupErrors.push(error),
    });
  }

  async run<Result>(treeId: string, decider: Decider<Result>, retryOnOutage = false): Promise<Result> {
    return (await this.log.execute(treeId, { type: 'key', id: 'tester' }, decider, retryOnOutage)).result;
  }

  /** A new tree with an external session. */
  async createTree(changes: Partial<SessionRequest> = {}): Promise<string> {
    const treeId = randomUUID();
    await this.db.query(`INSERT INTO trees (id, tenant, session_key) VALUES ($1, 'default', $2)`, [treeId, ROOT]);
    await this.run(treeId, (d) => createSession(d, sessionRequest({ sessionId: treeId, ...changes })));
    return treeId;
  }

  events(treeId: string): Promise<StoredEvent[]> {
    return readEvents(this.db, { treeId, after: 0, limit: 1000 });
  }

  async notes(treeId: string): Promise<string[]> {
    return (await this.events(treeId)).flatMap((event) => (event.type === 'notice.queued' ? [event.data.text] : []));
  }

  async close(): Promise<void> {
    await Promise.all([this.db.close(), this.groupDb.close()]);
  }
}
