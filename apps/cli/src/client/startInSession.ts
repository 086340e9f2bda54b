import { hasCode, isOutage, OffshootError } from '#client/errors';
import type { Offshoot } from '#client/offshoot';
import type { SessionHandle } from '#client/session';
import { topLevelKey } from '#domain/sessions/session';

/** Closing a session frees its name, but its key still finds it. */
export async function isOpen(offshoot: Offshoot, key: string): Promise<boolean> {
  try {
    return (await offshoot.call('getSession', { params: { key } })).closedAt === null;
  } catch (error) {
    if (hasCode(error, 'not_found', 'erased')) return false;
    throw error;
  }
}

/** Starts work in the external session of that name. One that is created for work that is refused is closed again. */
export async function startInSession<Started>(
  offshoot: Offshoot,
  own: { name: string; agentId: string | undefined },
  start: (session: SessionHandle) => Promise<Started>,
): Promise<Started> {
  const agentId = own.agentId ?? (await offshoot.call('whoAmI')).defaultAgentId;
  const existed = await isOpen(offshoot, topLevelKey(agentId, own.name));
  const session = await offshoot.session(own);
  try {
    return await start(session);
  } catch (error) {
    // The refusal is what the user must hear, even if the closing fails too.
    if (!existed && error instanceof OffshootError && !isOutage(error)) {
      await closeIfUnused(offshoot, session).catch(() => undefined);
    }
    throw error;
  }
}

/** Another command may have taken up the same name meanwhile. */
async function closeIfUnused(offshoot: Offshoot, session: SessionHandle): Promise<void> {
  const { totalDescendants } = await offshoot.call('getSession', { params: { key: session.id } });
  if (totalDescendants === 0 && (await session.schedules()).length === 0) await session.close();
}
