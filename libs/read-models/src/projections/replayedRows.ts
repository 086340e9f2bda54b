import type { Queryable, Statement } from '#database/database';
import type { Changed, TreeHead } from '#domain/tree/commit';
import type { Entity, EntityKey, EntityKind } from '#domain/tree/entities';
import { ENTITY_KINDS, entityOf, type EntityRow } from './tables.js';
import { ProjectionRows, type RowText } from './upsert.js';

// The rows travel as lines of text, so that Postgres parses each only once it is compared.
const rowsFrom = (first: number): string => `
  SELECT * FROM unnest($${first}::text[], $${first + 1}::text[], string_to_array($${first + 2}, E'\\n'))
    AS fresh(kind, id, fields)`;

// Compressing rows that last only for this transaction would cost more than the rest of the write.
const CREATE = `
  CREATE TEMPORARY TABLE replayed (kind text COLLATE "C", id text COLLATE "C", fields text, PRIMARY KEY (kind, id))
  WITH (toast_tuple_target = 8160) ON COMMIT DROP`;

const RAISE_WORK_MEM = `SET LOCAL work_mem = '32MB'`;

const SPILL = `
  INSERT INTO replayed ${rowsFrom(1)}
  ON CONFLICT (kind, id) DO UPDATE SET fields = excluded.fields`;

const FETCH = `
  SELECT found.* FROM (SELECT DISTINCT * FROM unnest($1::text[], $2::text[])) AS need(kind, id),
    LATERAL (SELECT kind, fields FROM replayed WHERE kind = need.kind AND id = need.id LIMIT 1) AS found`;

const rowKey = (kind: EntityKind, id: string): string => `${kind} ${id}`;

const asOneDocument = ({ columns, spec, state }: RowText): string =>
  `{"spec":${spec || 'null'},"state":${state},${columns.slice(1)}`;

/** The projection rows that a replay has made: in memory, or for a large tree in a temporary table. */
export class ReplayedRows {
  spilled = false;
  private unspilled = new Map<string, Changed>();
  /** The rows that are on their way to the table. */
  private spilling = new Map<string, Changed>();
  /** Await it before the transaction is used for anything else. */
  lastSpill = Promise.resolve();

  constructor(
    private readonly db: Queryable,
    private readonly head: Pick<TreeHead, 'treeId' | 'tenant'>,
  ) {}

  keep(changed: readonly Changed[]): void {
    for (const change of changed)
      this.unspilled.set(rowKey(change.kind, change.entity.id), { ...change, before: null });
  }

  /** Returns once the rows are sent, so that the replay goes on while Postgres stores them. */
  async startSpill(): Promise<void> {
    await this.lastSpill;
    if (!this.spilled) for (const statement of [CREATE, RAISE_WORK_MEM]) await this.db.query(statement);
    this.spilled = true;
    this.lastSpill = this.db.query(SPILL, this.values()).then(() => this.spilling.clear());
    // A failure is thrown by the next await, or ignored if the replay has failed first.
    this.lastSpill.catch(() => undefined);
    [this.spilling, this.unspilled] = [this.unspilled, new Map<string, Changed>()];
  }

  /** Only from what has been spilled. */
  async fetch(keys: readonly EntityKey[]): Promise<{ kind: EntityKind; entity: Entity }[]> {
    const inMemory = keys.flatMap(({ kind, id }) => this.spilling.get(rowKey(kind, id)) ?? []);
    if (inMemory.length === keys.length) return inMemory;
    await this.lastSpill;
    const columns = [keys.map(({ kind }) => kind), keys.map(({ id }) => id)];
    const rows = await this.db.query<{ kind: EntityKind; fields: string }>(FETCH, columns);
    return rows.map(({ kind, fields }) => ({
      kind,
      entity: entityOf(kind, JSON.parse(fields) as EntityRow<EntityKind>),
    }));
  }

  /** Runs a statement, after the WITH queries `parts`. All can read `replayed(kind, fields)`, and the tree's id as `$1`. */
  async query<Row>({ name, text }: Statement, parts: readonly string[] = []): Promise<Row[]> {
    const { db, head } = this;
    const after = (all: readonly string[]): string => (all.length > 0 ? `WITH ${all.join(', ')} ${text}` : text);
    if (!this.spilled)
      return db.query({ name, text: after([`replayed AS (${rowsFrom(2)})`, ...parts]) }, [
        head.treeId,
        ...this.values(),
      ]);
    if (this.unspilled.size > 0) await this.startSpill();
    await this.lastSpill;
    return db.query(after(parts), [head.treeId]);
  }

  private values(): [kinds: string[], ids: string[], lines: string] {
    const changes = [...this.unspilled.values()].sort(
      (a, b) => ENTITY_KINDS.indexOf(a.kind) - ENTITY_KINDS.indexOf(b.kind),
    );
    const rows = new ProjectionRows();
    rows.add(this.head, changes);
    return [
      changes.map(({ kind }) => kind),
      changes.map(({ entity }) => entity.id),
      [...rows.byKind.values()].flat().map(asOneDocument).join('\n'),
    ];
  }
}
