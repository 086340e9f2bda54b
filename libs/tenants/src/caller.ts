import { agentIdOf } from '#domain/sessions/session';
import { keyMayUse } from '#domain/spawning/agents';
import type { Sender } from '#domain/tree/idempotent';
import type { RunFilter } from '#read-models/repositories/runRepository';

/** It always exists, and its admins are the operators. */
export const DEFAULT_TENANT = 'default';

/** Who is asking, from outside. */
export interface Caller extends Sender {
  tenant: string;
  /** The agents that its key may use, or `null` for all. */
  agents: readonly string[] | null;
}

export interface SessionRef {
  tenant: string;
  treeId: string;
  sessionKey: string;
}

/** A session that something is done for, whether by its own model or by a caller. */
export interface Requester extends SessionRef {
  byModel: boolean;
  permittedAgents: readonly string[] | null;
}

export const maySee = ({ agents }: Caller, sessionKey: string): boolean => keyMayUse(agents, agentIdOf(sessionKey));

/** The agents to list for: those that the key may use, narrowed to the one asked for. */
export function listedAgents(
  { agents }: Caller,
  wanted: string | undefined,
): Pick<RunFilter, 'agentIds' | 'rootAgentIds'> {
  const rootAgentIds = agents ?? undefined;
  if (wanted === undefined) return { rootAgentIds, agentIds: rootAgentIds };
  return { rootAgentIds, agentIds: keyMayUse(agents, wanted) ? [wanted] : [] };
}
