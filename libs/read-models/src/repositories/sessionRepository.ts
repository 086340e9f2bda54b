import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { validate as isUuid } from 'uuid';
import { batchedQuery } from '#database/batchedQuery';
import { Database, type Statement } from '#database/database';
import { SEARCH } from '#database/databaseModule';
import type { Session } from '#domain/sessions/session';
import type { SessionSpec } from '#domain/sessions/sessionEvents';
import type { RequestKey } from '#domain/tree/idempotent';
import { SessionRow } from '../entities/sessionRow.js';
import { ReceiptRow } from '../entities/smallRows.js';
import { ofRootAgents, paginate, type Page, type PageRequest } from '../queries/listing.js';
import { isErased, keyInTenant, unindexed } from '../queries/lookups.js';
import { inTree, type InTree } from './projectionRepository.js';

export interface SessionAddress {
  treeId: string;
  sessionKey: string;
  rootKey: string;
  erased: boolean;
}

export interface SessionFilter extends PageRequest {
  tenant: string;
  treeId?: string;
  agentIds?: readonly string[];
  rootAgentIds?: readonly string[];
  kind?: SessionSpec['kind'];
  search?: string;
  includeArchived: boolean;
}

// Nearly every request starts with this, so it is prepared and hand-written.
// Closed trees may share a key. The open one wins, else the last to be created.
const locateBy = (column: string, type: string, condition: string): Statement => ({
  name: `locate_by_${column}`,
  text: `
    SELECT caller::int, found.*
    FROM unnest($1::text[], $2::${type}[]) WITH ORDINALITY AS asked(tenant, name, caller), LATERAL (
      SELECT s.tree_id AS "treeId", s.id AS "sessionKey", (SELECT session_key FROM trees WHERE id = s.tree_id) AS "rootKey",
        ${isErased('s.tree_id')} AS erased
      FROM sessions s
      WHERE ${condition} ORDER BY s.retired, s.created_at DESC LIMIT 1
    ) AS found`,
});
const BY_KEY = locateBy('id', 'text', keyInTenant('asked.tenant', 'asked.name'));
const BY_ID = locateBy('session_id', 'uuid', `s.session_id = asked.name AND ${unindexed('s.tenant = asked.tenant')}`);

const COUNT_CLOSED = `
  SELECT count(*)::int FROM (
    SELECT tree_id FROM sessions s WHERE ${keyInTenant('$1', '$2')} AND retired
    UNION SELECT tree_id FROM erasures WHERE session_key = $2 AND tenant = $1
  ) AS closed`;

@Injectable()
export class SessionRepository {
  private readonly byKey: (values: unknown[]) => Promise<SessionAddress[]>;
  private readonly byId: (values: unknown[]) => Promise<SessionAddress[]>;

  constructor(
    private readonly db: Database,
    @InjectRepository(SessionRow) private readonly rows: Repository<SessionRow>,
    @InjectRepository(SessionRow, SEARCH) private readonly searchRows: Repository<SessionRow>,
  ) {
    this.byKey = batchedQuery(db, BY_KEY);
    this.byId = batchedQuery(db, BY_ID);
  }

  async locate(tenant: string, keyOrId: string): Promise<SessionAddress | undefined> {
    return (await (isUuid(keyOrId) ? this.byId : this.byKey)([tenant, keyOrId]))[0];
  }

  /** Erased ones count, since their ids stay taken. */
  async countClosedTrees(tenant: string, sessionKey: string): Promise<number> {
    const [found] = await this.db.query<{ count: number }>(COUNT_CLOSED, [tenant, sessionKey]);
    return found?.count ?? 0;
  }

  /** The trees that have a session with this key, oldest first. */
  async treesWithKey(tenant: string, sessionKey: string): Promise<string[]> {
    const rows = await this.rows
      .createQueryBuilder('s')
      .select('s.tree_id', 'treeId')
      .where(keyInTenant(':tenant', ':sessionKey'), { tenant, sessionKey })
      .orderBy('s.created_at')
      .getRawMany<{ treeId: string }>();
    return rows.map(({ treeId }) => treeId);
  }

  /** The closed tree of that session key that has answered this very request, if any. */
  async findClosedTreeWith(tenant: string, request: RequestKey): Promise<string | undefined> {
    const found = await this.rows
      .createQueryBuilder('s')
      .select('s.treeId', 'treeId')
      .innerJoin(ReceiptRow, 'r', 'r.treeId = s.treeId AND r.id = :receiptId')
      .where(`${keyInTenant(':tenant', ':sessionKey')} AND retired AND r.spec->>'fingerprint' = :fingerprint`)
      .setParameters({ tenant, ...request })
      .getRawOne<{ treeId: string }>();
    return found?.treeId;
  }

  /** Those of the trees that are closed and have had no event for `hours`. Only a close retires a top-level session. */
  async findClosedTrees(treeIds: readonly string[], hours: number): Promise<string[]> {
    const rows = await this.searchRows
      .createQueryBuilder('s')
      .select('s.tree_id', 'treeId')
      .innerJoin('trees', 't', 't.id = s.tree_id AND t.session_key = s.id')
      .where('s.tree_id = ANY(:treeIds) AND retired', { treeIds })
      .andWhere(`(SELECT at FROM events WHERE tree_id = t.id AND seq = t.seq) <= now() - :hours * interval '1 hour'`, {
        hours,
      })
      .getRawMany<{ treeId: string }>();
    return rows.map(({ treeId }) => treeId);
  }

  async list(filter: SessionFilter): Promise<Page<InTree<Session>>> {
    const { rows, nextCursor } = await paginate(this.searchRows, {
      ...filter,
      orderBy: 'createdAt',
      where: [
        ['tenant = ?', filter.tenant],
        [`(kind = 'subagent') = ?`, filter.kind === 'subagent'],
        ['tree_id = ?', filter.treeId],
        ['kind = ?', filter.kind],
        ['agent_id = ANY(?)', filter.agentIds],
        // The name is what follows `agent:AGENT:` in the key.
        ['strpos(lower(substr(e.id, length(agent_id) + 8)), lower(?)) > 0', filter.search],
        ofRootAgents(filter.rootAgentIds),
        ['NOT retired', filter.includeArchived ? undefined : true],
      ],
    });
    return { rows: rows.map((row) => inTree('session', row)), nextCursor };
  }
}
