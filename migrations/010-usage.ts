import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Usage implements MigrationInterface {
  readonly name = 'Usage1798156800010';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- One row for each model call, and one without a model for each sub-agent run.
      -- Erasure clears "session_key" and "metadata", which hold a caller's words.
      CREATE TABLE usage_entries (
        tree_id       uuid NOT NULL,
        seq           integer NOT NULL,
        tenant        text COLLATE "C" NOT NULL,
        at            timestamptz NOT NULL,
        model         text,
        agent_id      text NOT NULL,
        root_agent_id text NOT NULL,
        session_key   text,
        metadata      jsonb,
        input         bigint NOT NULL,
        output        bigint NOT NULL,
        cache_read    bigint NOT NULL,
        cache_write   bigint NOT NULL,
        cost_usd      numeric,
        estimated     boolean NOT NULL,
        PRIMARY KEY (tree_id, seq)
      );
      CREATE INDEX usage_entries_by_time ON usage_entries (tenant, at) WHERE model IS NOT NULL;

      -- How far each tree's log has been counted. The entries of a "sealed" tree can no longer be derived.
      CREATE TABLE usage_cursors (
        tree_id uuid PRIMARY KEY,
        seq     integer NOT NULL,
        sealed  boolean NOT NULL DEFAULT false
      ) WITH (fillfactor = 80);

      -- The sums that budgets are held against, by UTC day.
      CREATE TABLE usage_days (
        tenant   text COLLATE "C" NOT NULL,
        day      date NOT NULL,
        tokens   bigint NOT NULL,
        cost_usd numeric NOT NULL,
        runs     bigint NOT NULL,
        PRIMARY KEY (tenant, day)
      ) WITH (fillfactor = 50);
    `);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('the usage of erased trees exists nowhere else'));
  }
}
