import type { MigrationInterface, QueryRunner } from 'typeorm';

export class UsageByMinute implements MigrationInterface {
  readonly name = 'UsageByMinute1798156800015';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- An entry may sum "count" events of one minute, model, agent and metadata, of which "key" is a digest. "seq" and
      -- "at" are those of the first. An entry without a key takes no more.
      ALTER TABLE usage_entries ADD key bytea, ADD last_seq integer, ADD count integer NOT NULL DEFAULT 1;
      CREATE UNIQUE INDEX usage_entries_by_key ON usage_entries (tree_id, key) WHERE key IS NOT NULL;
    `);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('summed entries cannot be taken apart'));
  }
}
