import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Cluster implements MigrationInterface {
  readonly name = 'Cluster1798156800003';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- One lease covers all the runs of a pod. "activity" has a key for each run that it holds.
      CREATE TABLE pods (
        id          text PRIMARY KEY,
        is_worker   boolean NOT NULL,
        backend     text NOT NULL,
        started_at  timestamptz NOT NULL DEFAULT now(),
        renewed_at  timestamptz NOT NULL,
        lease_until timestamptz NOT NULL,
        activity    jsonb NOT NULL
      ) WITH (fillfactor = 30);

      CREATE TABLE deployment (
        only_row        boolean PRIMARY KEY DEFAULT true CHECK (only_row),
        spawning_paused boolean NOT NULL DEFAULT false,
        sweeper_id      text,
        sweeper_until   timestamptz NOT NULL DEFAULT '-infinity'
      );
      INSERT INTO deployment DEFAULT VALUES;
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE pods, deployment');
  }
}
