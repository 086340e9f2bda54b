import { Repository } from 'typeorm';
import { z } from 'zod';
import { Refusal } from '#domain/refusal';
import { ENTITY_BYTES, PAGE_BYTES, partOf, withinBytes, type Sized } from './withinBytes.js';

export interface Page<Row> {
  rows: Row[];
  nextCursor: string | null;
}

export type Condition = readonly [sql: string, value: unknown];

export const ofRootAgents = (agentIds: readonly string[] | undefined): Condition => [
  `(SELECT split_part(session_key, ':', 2) FROM trees WHERE id = e.tree_id) = ANY(?)`,
  agentIds,
];

/** As dates, since Postgres does not read every year and offset that ISO 8601 allows. */
export const between = (column: string, { from, to }: { from?: string; to?: string }): Condition[] => [
  [`${column} >= ?`, from && new Date(from)],
  [`${column} < ?`, to && new Date(to)],
];

export interface PageRequest {
  limit: number;
  cursor?: string;
}

type Listed<Time extends string> = { treeId: string; seq: number } & Record<Time, Date>;

interface Listing<Time extends string> extends PageRequest {
  /** Rows are ordered by this, then by `treeId` and `seq`, newest first. */
  orderBy: Time;
  /** SQL, and the value of its `?` if it has one. A condition whose value is `undefined` is left out. */
  where: readonly Condition[];
  /** SQL for the size of a row that is not a projection. */
  size?: string;
}

const position = z.tuple([
  z.iso.datetime().transform((text) => new Date(text)),
  z.guid(),
  z.coerce
    .number()
    .int()
    .max(2 ** 31 - 1)
    .min(0),
]);

function parseCursor(cursor: string): z.infer<typeof position> {
  const parsed = position.safeParse(Buffer.from(cursor, 'base64url').toString().split(' '));
  if (parsed.success) return parsed.data;
  throw new Refusal('invalid_request', 'cursor: is not a nextCursor that this API gave');
}

// Of an erased tree only its last event is listed, which is the record of the erasure.
const NOT_ERASED = 'e.seq >= coalesce((SELECT erasures.seq FROM erasures WHERE erasures.tree_id = e.tree_id), 0)';

/** Pages by key, so the last page costs as much as the first. A page of large rows ends before its limit. */
export async function paginate<Time extends string, Row extends Listed<Time>>(
  repository: Repository<Row>,
  { orderBy, where, limit, cursor, size = ENTITY_BYTES }: Listing<Time>,
): Promise<Page<Row>> {
  const time = `e.${orderBy}`;
  const query = repository.createQueryBuilder('e').select([]);
  for (const { propertyName, isSelect } of repository.metadata.columns) {
    if (isSelect || propertyName === orderBy) query.addSelect(`e.${propertyName}`, propertyName);
  }
  query.where(NOT_ERASED);
  where.forEach(([sql, value], index) => {
    if (value !== undefined) query.andWhere(sql.replace('?', `:value${index}`), { [`value${index}`]: value });
  });
  if (cursor !== undefined) {
    query.andWhere(`(${time}, e.treeId, e.seq) < (:...position)`, { position: parseCursor(cursor) });
  }
  const [sql, values] = query.orderBy({ [time]: 'DESC', 'e.treeId': 'DESC', 'e.seq': 'DESC' }).getQueryAndParameters();
  const { rows, hasMore } = partOf(
    await repository.query<Sized<Row>[]>(withinBytes(sql, { size, limit, maxBytes: PAGE_BYTES }), values),
  );
  const last = hasMore ? rows.at(-1) : undefined;
  const place = last && `${last[orderBy].toISOString()} ${last.treeId} ${last.seq}`;
  return { rows, nextCursor: place ? Buffer.from(place).toString('base64url') : null };
}
