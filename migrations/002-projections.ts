import type { MigrationInterface, QueryRunner } from 'typeorm';

// Every projection is an entity as JSON, with the columns that it is found by.
const ENTITY = `
  tree_id uuid NOT NULL,
  id      text COLLATE "C" NOT NULL,
  seq     integer NOT NULL,
  spec    json,
  state   json NOT NULL`;

export class Projections implements MigrationInterface {
  readonly name = 'Projections1798156800002';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE sessions (${ENTITY},
        tenant     text COLLATE "C" NOT NULL,
        session_id uuid NOT NULL,
        kind       text NOT NULL,
        agent_id   text NOT NULL,
        retired    boolean NOT NULL,
        created_at timestamptz NOT NULL,
        due_at     timestamptz,
        PRIMARY KEY (tree_id, id)
      ) WITH (fillfactor = 80);
      CREATE INDEX sessions_by_key ON sessions ((tenant || ' ' || id));
      CREATE INDEX sessions_by_id ON sessions (session_id);
      CREATE INDEX sessions_by_time ON sessions (tenant, (kind = 'subagent'), created_at, tree_id, seq);
      CREATE INDEX sessions_due ON sessions (due_at) WHERE due_at IS NOT NULL;

      CREATE TABLE runs (${ENTITY},
        tenant        text COLLATE "C" NOT NULL,
        session_key   text COLLATE "C" NOT NULL,
        requester_key text COLLATE "C",
        agent_id      text NOT NULL,
        status        text NOT NULL,
        held          boolean NOT NULL,
        archived      boolean NOT NULL,
        metadata      jsonb,
        worker_id     text,
        created_at    timestamptz NOT NULL,
        status_at     timestamptz,
        ended_at      timestamptz,
        due_at        timestamptz,
        PRIMARY KEY (id, tree_id)
      ) WITH (fillfactor = 80);
      CREATE INDEX runs_by_tree ON runs (tree_id, created_at, seq);
      CREATE INDEX runs_by_time ON runs (tenant, created_at, tree_id, seq) WHERE requester_key IS NOT NULL;
      CREATE INDEX runs_listed ON runs (tenant, created_at, tree_id, seq) WHERE requester_key IS NOT NULL AND NOT archived;
      CREATE INDEX runs_by_metadata ON runs USING gin (metadata jsonb_path_ops) WHERE metadata IS NOT NULL;
      CREATE INDEX runs_unfinished ON runs (tree_id, requester_key, seq) WHERE ended_at IS NULL;
      CREATE INDEX runs_ended ON runs ((tree_id::text || requester_key), ended_at) WHERE ended_at IS NOT NULL;
      CREATE INDEX runs_in_lane ON runs (status, id) WHERE status IN ('queued', 'running') AND NOT held;
      CREATE INDEX runs_due ON runs (due_at) WHERE due_at IS NOT NULL;

      CREATE TABLE items (${ENTITY},
        tenant        text COLLATE "C" NOT NULL,
        session_key   text COLLATE "C" NOT NULL,
        kind          text NOT NULL,
        open          boolean NOT NULL,
        created_at    timestamptz NOT NULL,
        claimed_until timestamptz,
        post_at       timestamptz,
        due_at        timestamptz,
        PRIMARY KEY (id, tree_id)
      );
      CREATE INDEX items_by_feed ON items (tree_id, session_key, kind, seq);
      CREATE INDEX items_open ON items (tree_id, session_key, kind, seq) WHERE open;
      CREATE INDEX items_to_approve ON items (tenant, created_at, tree_id, seq) WHERE open AND kind = 'approval';
      CREATE INDEX items_to_post ON items (id) WHERE post_at IS NOT NULL;
      CREATE INDEX items_due ON items (due_at) WHERE due_at IS NOT NULL;

      CREATE TABLE delegations (${ENTITY}, tenant text COLLATE "C" NOT NULL, PRIMARY KEY (id, tree_id));
      CREATE INDEX delegations_by_tree ON delegations (tree_id);

      CREATE TABLE bindings (${ENTITY}, due_at timestamptz, PRIMARY KEY (tree_id, id));
      CREATE INDEX bindings_due ON bindings (due_at) WHERE due_at IS NOT NULL;

      CREATE TABLE prompts (${ENTITY}, PRIMARY KEY (tree_id, id));
      CREATE TABLE receipts (${ENTITY}, PRIMARY KEY (tree_id, id));
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE sessions, runs, items, delegations, bindings, prompts, receipts');
  }
}
