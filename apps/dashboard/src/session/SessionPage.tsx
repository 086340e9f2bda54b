import { useEffect, type ReactNode } from 'react';
import { hasCode } from '#client/errors';
import { useAccount } from '../data/account.js';
import type { Approvals } from '../data/useApprovals.js';
import { useQuery } from '../data/useQuery.js';
import { go, type SessionRoute } from '../shell/route.js';
import { Empty, Pending } from '../ui/states.js';
import { ErasedSession } from './ErasedSession.js';
import { Workspace } from './Workspace.js';

export function SessionPage({ route, approvals }: { route: SessionRoute; approvals: Approvals }): ReactNode {
  const { api } = useAccount();
  const { key } = route;
  const {
    data: session,
    error,
    refresh,
  } = useQuery((signal) => api.call('getSession', { params: { key }, signal }), [key], {
    poll: true,
  });
  // A link may name a child's session: go to the top of its tree, by id, since its key may have passed on.
  const above = session?.requesterKey && session.treeId;
  useEffect(() => {
    if (above) go({ ...route, key: above }, { replace: true });
  }, [above]);

  if (hasCode(error, 'erased')) return <ErasedSession treeId={key.startsWith('agent:') ? session?.treeId : key} />;
  if (hasCode(error, 'not_found')) {
    return (
      <Empty icon="branch" title="No such session" isPage>
        <p>
          This tenant has no session <code>{key}</code>.
        </p>
      </Empty>
    );
  }
  if (!session || above) return <Pending error={error} />;
  // A closed session's key may pass to a new tree.
  return <Workspace key={session.treeId} session={session} route={route} approvals={approvals} onChanged={refresh} />;
}
