import { Injectable } from '@nestjs/common';
import { Database } from '#database/database';
import type { JobData } from '#queue/queues';

export interface Share {
  tenant: string;
  weight: number;
  maxConcurrent: number | null;
}

export interface TenantLoad {
  tenant: string;
  running: number;
  queued: number;
}

const IN_LANE = `status IN ('queued', 'running') AND NOT held AND requester_key IS NOT NULL`;

const LOADS = `
  SELECT tenant, count(*) FILTER (WHERE status = 'running')::int AS running,
    count(*) FILTER (WHERE status = 'queued')::int AS queued
  FROM runs WHERE ${IN_LANE} GROUP BY tenant`;

// An admission is a hint, like the job that follows it, so its commit need not wait for the disk.
const BEGIN = `
  BEGIN; SET LOCAL synchronous_commit = off; SELECT pg_advisory_xact_lock(hashtext('offshoot.lane'));
  DELETE FROM lane_admissions a WHERE NOT EXISTS (
    SELECT FROM runs WHERE id = a.run_id AND status = 'queued' AND NOT held AND (state->>'wake')::int = a.wake)`;

// Dividing by a weight near zero would overflow, and fail the admissions of every tenant.
const LEAST_WEIGHT = 1e-100;

const RECENTLY = `now() - interval '5 seconds'`;

/**
 * A run's `slot` is how many its tenant would hold once it starts, and the lowest for its weight goes first. Ties are
 * drawn by weight, so that nobody starves when there are more tenants than slots. Within a tenant the tree that holds
 * the fewest slots goes first, and within a tree the oldest run, which is a resumed one before any of its children.
 */
const ADMIT = `
  WITH lane AS (
    SELECT id, runs.tree_id, tenant, seq, status_at, status, admitted_at,
      status = 'running' OR a.run_id IS NOT NULL AS has_slot
    FROM runs LEFT JOIN lane_admissions a ON a.run_id = id WHERE ${IN_LANE}
  ), by_tree AS (
    SELECT *, row_number() OVER (PARTITION BY tree_id ORDER BY has_slot DESC, seq) AS tree_slot,
      count(*) OVER (PARTITION BY tree_id) AS tree_size
    FROM lane
  ), by_tenant AS (
    SELECT *, row_number() OVER (PARTITION BY tenant ORDER BY has_slot DESC, tree_slot, tree_size, status_at) AS slot
    FROM by_tree
  ), taken AS (
    SELECT count(*) FILTER (WHERE status = 'running' OR admitted_at > ${RECENTLY})
      + least($3, count(*) FILTER (WHERE status = 'queued' AND admitted_at <= ${RECENTLY})) AS slots
    FROM lane
  ), chosen AS (
    SELECT id, tree_id FROM by_tenant
      LEFT JOIN json_to_recordset($1) AS share(tenant text, weight float8, "maxConcurrent" bigint) USING (tenant)
    WHERE NOT has_slot AND slot <= coalesce("maxConcurrent", slot)
    ORDER BY (slot - 1) / coalesce(weight, 1), -ln(1 - random()) / coalesce(weight, 1)
    LIMIT (SELECT greatest(0, $2 - slots) FROM taken)
  )
  INSERT INTO lane_admissions (run_id, tree_id, wake)
  SELECT id, tree_id, (state->>'wake')::int FROM chosen JOIN runs USING (id, tree_id)
  RETURNING tree_id AS "treeId", run_id AS id, wake`;

// A new admission's job is still on its way. Queueing it again would take it from the front for a moment.
const UNCLAIMED = `
  SELECT a.tree_id AS "treeId", id, wake FROM lane_admissions a JOIN runs ON id = run_id
  WHERE status = 'queued' AND NOT held AND (state->>'wake')::int = wake AND admitted_at < now() - interval '1 second'`;

/** Chooses which queued runs get the lane's free slots. One pod chooses at a time, so a tenant's limit holds across all. */
@Injectable()
export class LaneAdmissions {
  constructor(private readonly db: Database) {}

  loads(): Promise<TenantLoad[]> {
    return this.db.query(LOADS);
  }

  /**
   * Fills the lane's free slots. A tenant without a share has a weight of 1. Old admissions take up only as many slots as
   * there are `jobsAtFront`: a run whose backend is away has no job, and must hold up no other tenant.
   */
  admit(shares: readonly Share[], laneSize: number, jobsAtFront: number): Promise<JobData[]> {
    const usable = shares.map((share) => ({ ...share, weight: Math.max(share.weight, LEAST_WEIGHT) }));
    return this.db.transaction(
      (tx) => tx.query<JobData>(ADMIT, [JSON.stringify(usable), laneSize, jobsAtFront]),
      BEGIN,
    );
  }

  unclaimed(): Promise<JobData[]> {
    return this.db.query(UNCLAIMED);
  }
}
