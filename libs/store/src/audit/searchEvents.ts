import type { EventSearchQuery } from '#contracts/events';
import type { StoredEvent } from '#domain/events/event';
import type { Queryable } from '../database.js';
import { EVENT_COLUMNS } from '../queries/events.js';
import { list, type Page } from '../queries/listing.js';
import type { Scope } from './scope.js';

export function searchEvents(db: Queryable, scope: Scope, query: EventSearchQuery): Promise<Page<StoredEvent>> {
  return list(db, {
    ...query,
    columns: EVENT_COLUMNS,
    from: 'events',
    timeColumn: 'at',
    where: [
      ['tenant = ?', scope.tenant],
      [`(SELECT split_part(session_key, ':', 2) FROM trees WHERE id = e.tree_id) = ANY(?)`, scope.agentIds],
      ['type = ?', query.type],
      [`split_part(session_key, ':', 2) = ?`, query.agentId],
      ['actor_id = ?', query.actor],
      // As dates, since Postgres does not read every offset that ISO 8601 allows.
      ['at >= ?', query.from && new Date(query.from)],
      ['at < ?', query.to && new Date(query.to)],
    ],
  });
}
