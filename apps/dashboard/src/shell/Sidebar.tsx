import type { ReactNode } from 'react';
import type { Session } from '#contracts/sessions';
import { useAccount } from '../data/account.js';
import { Button, IconButton } from '../ui/Button.js';
import { formatCount, plural, sessionName } from '../ui/format.js';
import { Icon } from '../ui/Icon.js';
import { Brand } from './Brand.js';
import { linkTo, sessionRoute, type Route } from './route.js';
import { switchTheme } from './theme.js';
import type { Sessions } from './useSessions.js';

interface Props {
  route: Route;
  sessions: Sessions;
  openApprovals: number;
  onNewSession: () => void;
  onShortcuts: () => void;
  onSignOut: () => void;
}

export function Sidebar({ route, sessions, openApprovals, onNewSession, onShortcuts, onSignOut }: Props): ReactNode {
  const { me, canWrite } = useAccount();
  return (
    <nav className="sidebar" aria-label="Main">
      <Brand />
      <Item to={{ page: 'approvals' }} current={route.page === 'approvals'}>
        <Icon name="shield" />
        Approvals
        {openApprovals > 0 && <span className="tag warn push">{openApprovals > 99 ? '99+' : openApprovals}</span>}
      </Item>
      {me.role === 'admin' && (
        <Item to={{ page: 'cluster' }} current={route.page === 'cluster'}>
          <Icon name="servers" />
          Cluster
        </Item>
      )}
      <header className="line">
        <h2>Sessions</h2>
        {canWrite && <IconButton icon="plus" label="New session" onClick={onNewSession} />}
      </header>
      <div className="scroll">
        {sessions.data?.sessions.map((session) => (
          <SessionItem
            key={session.sessionId}
            session={session}
            current={route.page === 'session' && route.key === session.sessionKey}
          />
        ))}
        {sessions.data?.sessions.length === 0 && <p className="hint">None yet</p>}
        {sessions.data?.more && (
          <Button tone="quiet" onClick={sessions.showMore}>
            Show older
          </Button>
        )}
      </div>
      <footer className="line">
        <div className="column">
          <b className="clip">{me.name}</b>
          <span className="clip muted">
            {me.role} · {me.tenant}
          </span>
        </div>
        <IconButton icon="keyboard" label="Keyboard shortcuts" onClick={onShortcuts} />
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <IconButton icon="leave" label="Sign out" onClick={onSignOut} />
      </footer>
    </nav>
  );
}

function Item({ to, current, children }: { to: Route; current: boolean; children: ReactNode }): ReactNode {
  return (
    <a className="nav-item" href={linkTo(to)} aria-current={current ? 'page' : undefined}>
      {children}
    </a>
  );
}

function SessionItem({ session, current }: { session: Session; current: boolean }): ReactNode {
  const active = session.activeDescendants + (session.activeRunId ? 1 : 0);
  return (
    <Item to={sessionRoute(session.sessionKey)} current={current}>
      <span className="clip">
        {sessionName(session.sessionKey)}
        <small className="clip">
          {session.agentId} · {plural(session.totalDescendants, 'sub-agent')}
        </small>
      </span>
      {active > 0 && (
        <span className="tag busy push" title="Unfinished runs">
          {formatCount(active)}
        </span>
      )}
    </Item>
  );
}
