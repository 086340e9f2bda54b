import type { MigrationInterface, QueryRunner } from 'typeorm';

export class EventLog implements MigrationInterface {
  // TypeORM orders migrations by the timestamp that ends the name.
  readonly name = 'EventLog1798156800001';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE trees (
        id          uuid PRIMARY KEY,
        tenant      text COLLATE "C" NOT NULL,
        session_key text NOT NULL,
        seq         integer NOT NULL DEFAULT 0,
        hash        text,
        revision    integer NOT NULL DEFAULT 0,
        -- Raised when a rebuild changes its projections, which voids what pods remember of it.
        repairs     integer NOT NULL DEFAULT 0
      ) WITH (fillfactor = 50);
      CREATE INDEX trees_by_tenant ON trees (tenant, id);

      -- json, not jsonb, which would reorder keys.
      CREATE TABLE events (
        tree_id     uuid NOT NULL,
        at          timestamptz NOT NULL,
        seq         integer NOT NULL,
        version     integer NOT NULL,
        run_id      uuid,
        tenant      text COLLATE "C" NOT NULL,
        type        text NOT NULL,
        session_key text COLLATE "C" NOT NULL,
        actor_type  text NOT NULL,
        actor_id    text NOT NULL,
        data_hash   text NOT NULL,
        prev_hash   text,
        hash        text NOT NULL,
        data        json NOT NULL,
        PRIMARY KEY (tree_id, seq)
      );
      -- A key is joined to its tree or tenant as one value. Given two columns, the planner may take an index on the
      -- first alone, which is as good for a typical tree and ruinous for a large one.
      CREATE INDEX events_by_session ON events ((tree_id::text || session_key), seq);
      CREATE INDEX events_that_cut ON events ((tree_id::text || session_key), seq)
        WHERE type IN ('context.cut', 'session.reset');
      CREATE INDEX events_by_time ON events (tenant, at, tree_id, seq);

      CREATE FUNCTION refuse_to_change_events() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN RAISE EXCEPTION 'events are append-only: % is refused', TG_OP; END $$;
      CREATE TRIGGER events_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
        FOR EACH STATEMENT EXECUTE FUNCTION refuse_to_change_events();
    `);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('the event log is never dropped by a migration'));
  }
}
