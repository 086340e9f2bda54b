import { useEffect, useState, type ReactNode } from 'react';
import { ApprovalsPage } from '../approvals/ApprovalsPage.js';
import { ClusterPage } from '../cluster/ClusterPage.js';
import { useAccount } from '../data/account.js';
import { explain } from '../data/errors.js';
import { useQuery } from '../data/useQuery.js';
import { NewSessionDialog } from '../session/NewSessionDialog.js';
import { SessionPage } from '../session/SessionPage.js';
import { Button } from '../ui/Button.js';
import { Empty, Pending } from '../ui/states.js';
import { useShortcuts } from '../ui/useShortcuts.js';
import { Boundary } from './Boundary.js';
import { go, sessionRoute, useRoute } from './route.js';
import { ShortcutsDialog } from './ShortcutsDialog.js';
import { Sidebar } from './Sidebar.js';
import { useSessions } from './useSessions.js';

export function Shell({ onSignOut }: { onSignOut: () => void }): ReactNode {
  const { api, me, canWrite } = useAccount();
  const route = useRoute();
  const [dialog, setDialog] = useState<'session' | 'shortcuts' | null>(null);
  const sessions = useSessions();
  const approvals = useQuery((signal) => api.call('listApprovals', { query: { limit: 200 }, signal }), [], {
    poll: true,
  });
  const newest = sessions.data?.sessions[0]?.sessionKey;
  useEffect(() => {
    if (route.page === 'home' && newest) go(sessionRoute(newest), { replace: true });
  }, [route.page, newest]);
  useShortcuts({ '?': () => setDialog('shortcuts'), c: canWrite && (() => setDialog('session')) });

  function page(): ReactNode {
    if (route.page === 'session') return <SessionPage route={route} approvals={approvals} />;
    if (route.page === 'approvals') return <ApprovalsPage approvals={approvals} />;
    if (route.page === 'cluster') return <ClusterPage />;
    if (!sessions.data || newest) return <Pending error={sessions.error} />;
    return (
      <Empty icon="branch" title="No sessions yet">
        <p>A session is where work starts: chat with an agent that delegates, or spawn sub-agents yourself.</p>
        {canWrite && (
          <Button tone="primary" icon="plus" onClick={() => setDialog('session')}>
            Create a session
          </Button>
        )}
      </Empty>
    );
  }

  return (
    <>
      {sessions.error && (
        <p className="note warn banner" role="status">
          {explain(sessions.error)} Showing what was last seen, and trying again…
        </p>
      )}
      {me.testMode && (
        <p className="note busy banner">
          <b>Test mode.</b> The default model is {me.defaultModel}, which follows directives and is no real model. Set a
          provider key to use one.
        </p>
      )}
      <div className="shell">
        <Sidebar
          route={route}
          sessions={sessions}
          openApprovals={approvals.data?.approvals.length ?? 0}
          onNewSession={() => setDialog('session')}
          onShortcuts={() => setDialog('shortcuts')}
          onSignOut={onSignOut}
        />
        <main>
          <Boundary key={route.page === 'session' ? route.key : route.page}>{page()}</Boundary>
        </main>
      </div>
      {dialog === 'session' && <NewSessionDialog onCreated={sessions.refresh} onClose={() => setDialog(null)} />}
      {dialog === 'shortcuts' && <ShortcutsDialog onClose={() => setDialog(null)} />}
    </>
  );
}
