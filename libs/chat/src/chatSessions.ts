import { Inject, Injectable } from '@nestjs/common';
import { CONFIG, type PodConfig } from '#config/configModule';
import { Database } from '#database/database';
import { topLevelKey } from '#domain/sessions/session';
import { agentOf } from '#domain/spawning/agents';
import { bindingIdOf } from '#domain/threads/binding';
import type { Route } from '#domain/values';
import { requestKeyOf } from '#event-store/requests';
import { isErased, keyInTenant } from '#read-models/queries/lookups';
import { SessionService } from '#sessions/sessionService';
import type { Caller, Requester } from '#tenants/caller';

const BOUND_TREE = `
  SELECT t.id AS "treeId", t.session_key AS "sessionKey"
  FROM bindings b JOIN trees t ON t.id = b.tree_id
  WHERE b.id = $1 AND b.spec->'route'->>'to' = $2 AND t.tenant = $3 AND NOT ${isErased('t.id')}
    AND (b.state->>'live')::boolean AND (b.due_at IS NULL OR b.due_at > now())
    AND NOT (SELECT retired FROM sessions s WHERE s.tree_id = t.id AND s.id = t.session_key)
  ORDER BY b.state->>'boundAt' DESC LIMIT 1`;

// Every tree that has had the thread, and every one that has been the chat's own.
const PAST_TREES = `
  SELECT t.id AS "treeId", t.session_key AS "sessionKey"
  FROM bindings b JOIN trees t ON t.id = b.tree_id
  WHERE b.id = $1 AND b.spec->'route'->>'to' = $2 AND t.tenant = $3
  UNION SELECT s.tree_id, s.id FROM sessions s WHERE ${keyInTenant('$3', '$4')}`;

const ANY_RECEIPT = `
  SELECT FROM unnest($1::uuid[], $2::text[]) AS wanted (tree_id, id) JOIN receipts USING (tree_id, id) LIMIT 1`;

interface Root {
  treeId: string;
  sessionKey: string;
}

/** Writes what a session's name may not hold as `+` and hex, so that no two chats share a name. */
const namePart = (text: string): string =>
  text.replace(/[^\w.@-]|^s(?=ubagent$)/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '+$&'),
  );

const nameOf = ({ channel, to = '' }: Route): string => `${namePart(channel)}:${namePart(to)}`;

const asRequester = (tenant: string, root: Root): Requester => ({
  tenant,
  ...root,
  byModel: false,
  permittedAgents: null,
});

/** Finds the top-level session that a chat's message is for. */
@Injectable()
export class ChatSessions {
  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    private readonly db: Database,
    private readonly sessions: SessionService,
  ) {}

  /** The tree whose child has this thread. It need not be the chat's own: any session with a route can open one. */
  async findBound(tenant: string, route: Route): Promise<Requester | null> {
    if (!route.threadId) return null;
    const values = [bindingIdOf(route), route.to, tenant];
    const [root] = await this.db.query<Root>(BOUND_TREE, values);
    return root ? asRequester(tenant, root) : null;
  }

  /** A tree knows only the messages that it took, and a repeat may come when another tree has the thread or the chat. */
  async hasTaken(caller: Caller, agentId: string | undefined, route: Route): Promise<boolean> {
    const { settings } = this.config;
    const ownKey = topLevelKey(agentOf(settings, agentId ?? settings.defaultAgentId).id, nameOf(route));
    const roots = await this.db.query<Root>(PAST_TREES, [bindingIdOf(route), route.to, caller.tenant, ownKey]);
    const receiptIds = roots.map(({ sessionKey }) => requestKeyOf(caller, sessionKey)?.receiptId);
    return (await this.db.query(ANY_RECEIPT, [roots.map(({ treeId }) => treeId), receiptIds])).length > 0;
  }

  /** The chat's own session. One that was closed or erased is followed by a new one. */
  async open(caller: Caller, agentId: string | undefined, { channel, to }: Route): Promise<Requester> {
    const request = { agentId, name: nameOf({ channel, to }), route: { channel, to } };
    const { sessionId, sessionKey } = await this.sessions.create({ ...caller, idempotency: null }, request);
    return asRequester(caller.tenant, { treeId: sessionId, sessionKey });
  }
}
