import { Inject, Injectable } from '@nestjs/common';
import { InjectDataSource } from '@nestjs/typeorm';
import { DataSource } from 'typeorm';
import type { UsageQuery, UsageRow } from '#contracts/usage';
import { Database } from '#database/database';
import { SEARCH, SEARCH_DATABASE } from '#database/databaseModule';
import { Refusal } from '#domain/refusal';
import type { Usage } from '#domain/values';
import { isOperator, type KnownKey } from '../keys/apiKeys.js';
import { countAllTrees } from './countUsage.js';
import { usageSplitAt } from './usageSplitAt.js';

const MAX_ROWS = 100_000;

const COLUMNS: Partial<Record<string, string>> = {
  model: 'model',
  agent: 'agent_id',
  session: 'session_key',
  day: `to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD')`,
  tenant: 'tenant',
};

const SUMS = `json_build_object('input', sum(input), 'output', sum(output), 'total', sum(input + output),
  'cacheRead', sum(cache_read), 'cacheWrite', sum(cache_write), 'costUsd', round(sum(cost_usd), 12))`;

/** `undefined` is every tenant. */
function tenantToRead(key: KnownKey, { tenant, groupBy }: UsageQuery): string | undefined {
  if (isOperator(key)) return tenant ?? (groupBy === 'tenant' ? undefined : key.tenant);
  if (tenant === undefined || tenant === key.tenant) return key.tenant;
  throw new Refusal('forbidden', "tenant: only an operator's key reads the usage of another tenant");
}

@Injectable()
export class UsageService {
  constructor(
    @Inject(SEARCH_DATABASE) private readonly db: Database,
    @InjectDataSource(SEARCH) private readonly source: DataSource,
  ) {}

  /** Includes every model call that was committed before it was asked for. */
  async report(key: KnownKey, query: UsageQuery): Promise<UsageRow[]> {
    const { groupBy, from, to } = query;
    const tenant = tenantToRead(key, query);
    await countAllTrees(this.db, tenant);
    const bounds = [from, to].filter((time) => time !== undefined);
    const select = this.source
      .createQueryBuilder()
      .from(usageSplitAt(bounds, tenant === undefined ? 'true' : 'tenant = :tenant'), 'e')
      .select(`(${COLUMNS[groupBy] ?? 'metadata ->> :label'}) COLLATE "C"`, 'value')
      .addSelect(SUMS, 'usage')
      .addSelect('bool_or(estimated)', 'estimated')
      .where('model IS NOT NULL')
      .setParameters({ tenant, from, to, agents: key.agents, label: groupBy.slice('metadata.'.length) });
    if (from) select.andWhere('at >= :from');
    if (to) select.andWhere('at < :to');
    if (key.agents) select.andWhere('agent_id = ANY(:agents) AND root_agent_id = ANY(:agents)');
    const groups = await select
      .groupBy('1')
      .orderBy('1')
      .limit(MAX_ROWS + 1)
      .getRawMany<{ value: string | null; usage: Usage; estimated: boolean }>();
    if (groups.length > MAX_ROWS) {
      throw new Refusal('invalid_request', `there are more than ${MAX_ROWS} rows: narrow the time with from and to`);
    }
    return groups.map(({ value, usage, estimated }) => ({
      [groupBy]: value,
      usage: { ...usage, ...(estimated && { estimated }) },
    }));
  }
}
