import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { clock } from '#clock/clock';
import { Database } from '#database/database';
import { SEARCH } from '#database/databaseModule';
import { abridgeInPlace, type AbridgedRun } from '#domain/runs/abridgedRun';
import type { Run } from '#domain/runs/run';
import { RECENT_MINUTES } from '#domain/runs/targets';
import { descendantMark } from '#domain/sessions/session';
import type { RunStatus } from '#domain/values';
import { RunRow } from '../entities/runRow.js';
import { entityOf, type EntityRow } from '../projections/tables.js';
import { between, ofRootAgents, paginate, type Condition, type Page, type PageRequest } from '../queries/listing.js';
import { keyInTenant, keyInTree, withinTree } from '../queries/lookups.js';
import { readAbridged } from '../queries/runsById.js';
import { PART_BYTES } from '../queries/withinBytes.js';
import { inTree, type InTree } from './projectionRepository.js';

export interface RunFilter extends PageRequest {
  tenant: string;
  treeId?: string;
  withTurns?: boolean;
  status?: readonly RunStatus[];
  agentIds?: readonly string[];
  /** Only in trees whose top-level session is of one of these. */
  rootAgentIds?: readonly string[];
  requesterKey?: string;
  /** Only the descendants of this session, within `treeId`. */
  below?: string;
  from?: string;
  to?: string;
  metadata?: Record<string, string>;
  /** Only runs that had been spawned by this `seq`. */
  throughSeq?: number;
  includeArchived: boolean;
}

export const MAX_ACTIVE_LISTED = 200;
const MAX_RECENT_LISTED = 50;

const TREES_WITH_KEY = `SELECT tree_id AS id FROM sessions s WHERE ${keyInTenant('$1', '$2')}`;

const NAMED = `($4::text IS NULL OR starts_with(spec->>'taskName', lower($4)) OR lower(spec->>'label') = lower($4))`;

const SMALL_ROW_BYTES = Math.floor(PART_BYTES / (MAX_ACTIVE_LISTED + MAX_RECENT_LISTED));

// One statement, so that a run that ends meanwhile is in exactly one half. Clients poll it, so it is prepared, and brings
// the rows that are small. The stored size spares unpacking a large one, and OFFSET keeps the rest from being unpacked twice.
const RECENT_CHILDREN = {
  name: 'recent_children',
  text: `
    SELECT id, CASE WHEN octet_length(json) <= ${SMALL_ROW_BYTES} THEN json END AS json FROM (
      SELECT id, CASE WHEN pg_column_size(spec) + pg_column_size(state) <= ${SMALL_ROW_BYTES}
        THEN concat('{"spec":', spec, ',"state":', state, '}') END AS json
      FROM (
        (SELECT id, spec, state FROM runs WHERE tree_id = $1 AND requester_key = $2 AND ended_at IS NULL AND ${NAMED}
          ORDER BY seq DESC LIMIT ${MAX_ACTIVE_LISTED})
        UNION ALL
        (SELECT id, spec, state FROM runs
          WHERE ${keyInTree('requester_key', '$1', '$2')} AND ended_at > $3 AND NOT archived AND ${NAMED}
          ORDER BY ended_at DESC LIMIT ${MAX_RECENT_LISTED})
      ) AS children OFFSET 0
    ) AS unpacked`,
};

@Injectable()
export class RunRepository {
  constructor(
    private readonly db: Database,
    @InjectRepository(RunRow) private readonly rows: Repository<RunRow>,
    @InjectRepository(RunRow, SEARCH) private readonly searchRows: Repository<RunRow>,
  ) {}

  async list(filter: RunFilter): Promise<Page<InTree<Run>>> {
    const { rows, nextCursor } = await paginate(filter.treeId ? this.rows : this.searchRows, {
      ...filter,
      orderBy: 'createdAt',
      where: [
        await this.whereToLook(filter),
        ['requester_key IS NOT NULL', filter.withTurns ? undefined : true],
        ['requester_key = ?', filter.requesterKey],
        ['status = ANY(?)', filter.status],
        ['agent_id = ANY(?)', filter.agentIds],
        ofRootAgents(filter.rootAgentIds),
        ['strpos(session_key, ?) > 0', filter.below && descendantMark(filter.below)],
        ...between('created_at', filter),
        ['metadata @> ?', filter.metadata],
        ['seq <= ?', filter.throughSeq],
        ['NOT archived', filter.includeArchived ? undefined : true],
      ],
    });
    return { rows: rows.map((row) => inTree('run', row)), nextCursor };
  }

  /** The newest active children and those that ended lately, or those of them that `name` could mean. In no order. */
  async recentChildren(
    treeId: string,
    requesterKey: string,
    name: string | null = null,
  ): Promise<InTree<AbridgedRun>[]> {
    const since = new Date(clock.now() - RECENT_MINUTES * 60_000);
    const values = [treeId, requesterKey, since, name];
    const rows = await this.db.query<{ id: string; json: string | null }>(RECENT_CHILDREN, values);
    const small = rows.flatMap(({ json }) => (json ? entityOf('run', JSON.parse(json) as EntityRow<'run'>) : []));
    const largeIds = rows.flatMap(({ id, json }) => (json ? [] : id));
    const children = [...small.map((run) => abridgeInPlace(run)), ...(await readAbridged(this.db, treeId, largeIds))];
    return children.map((run) => Object.assign(run, { treeId }));
  }

  /** Those of the runs that have ended. */
  async findEnded(ids: readonly string[]): Promise<string[]> {
    const rows = await this.rows
      .createQueryBuilder('e')
      .select('e.id', 'id')
      .where('id = ANY(:ids) AND ended_at IS NOT NULL', { ids })
      .getRawMany<{ id: string }>();
    return rows.map(({ id }) => id);
  }

  /** How many of these runs are in each status. */
  async countByStatus(treeId: string, ids: readonly string[]): Promise<Record<string, number>> {
    const rows = await this.rows
      .createQueryBuilder('e')
      .select(['status', 'count(*)::int AS count'])
      .where(`id = ANY(:ids) AND ${withinTree('runs', ':treeId')}`, { ids, treeId })
      .groupBy('status')
      .getRawMany<{ status: string; count: number }>();
    return Object.fromEntries(rows.map(({ status, count }) => [status, count]));
  }

  /** A tree is in one tenant, and naming only the tree keeps the planner on its index. */
  private async whereToLook({ tenant, treeId, requesterKey }: RunFilter): Promise<Condition> {
    if (treeId) return ['tree_id = ?', treeId];
    if (requesterKey === undefined) return ['tenant = ?', tenant];
    const ids = (await this.db.query<{ id: string }>(TREES_WITH_KEY, [tenant, requesterKey])).map(({ id }) => id);
    // Only the runs of a single tree come from the index in order.
    return ids.length === 1 ? ['tree_id = ?', ids[0]] : ['tree_id = ANY(?)', ids];
  }
}
