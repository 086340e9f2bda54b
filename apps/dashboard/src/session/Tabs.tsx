import type { ReactNode } from 'react';
import { go, linkTo, VIEWS, type SessionRoute, type View } from '../shell/route.js';
import { focusOn, useShortcuts } from '../ui/useShortcuts.js';

const TITLES: Record<View, string> = { tree: 'Tree', timeline: 'Timeline', chat: 'Chat', inbox: 'Inbox' };

interface Props {
  route: SessionRoute;
  hosted: boolean;
  /** `null` where there are no runs to filter. */
  filter: string | null;
  onFilter: (filter: string) => void;
}

export function Tabs({ route, hosted, filter, onFilter }: Props): ReactNode {
  const offered = (view: View): boolean => hosted || view !== 'chat';
  useShortcuts({
    ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, offered(view) && (() => go({ ...route, view }))])),
    '/': focusOn('.tabs input'),
  });
  return (
    <nav className="tabs" aria-label="Views">
      {VIEWS.filter(offered).map((view) => (
        <a key={view} href={linkTo({ ...route, view })} aria-current={view === route.view ? 'page' : undefined}>
          {TITLES[view]}
        </a>
      ))}
      {filter !== null && (
        <input
          className="push"
          type="search"
          aria-label="Filter runs"
          placeholder="Filter by name or status"
          value={filter}
          onChange={(event) => onFilter(event.target.value)}
          onKeyDown={({ key }) => (key === 'Enter' || key === 'ArrowDown') && focusOn('.grid')()}
        />
      )}
    </nav>
  );
}
