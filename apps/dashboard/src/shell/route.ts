import { useSyncExternalStore } from 'react';

export const VIEWS = ['tree', 'timeline', 'chat', 'inbox'] as const;
export type View = (typeof VIEWS)[number];

export interface SessionRoute {
  page: 'session';
  key: string;
  view: View;
  runId?: string;
}
export type Route = { page: 'home' | 'approvals' | 'cluster' } | SessionRoute;

export function parseRoute(hash: string): Route {
  const [path, query] = hash.split('?');
  const params = new URLSearchParams(query);
  const key = params.get('id');
  if (path === '#/approvals') return { page: 'approvals' };
  if (path === '#/cluster') return { page: 'cluster' };
  if (path !== '#/session' || !key) return { page: 'home' };
  const view = VIEWS.find((name) => name === params.get('view')) ?? 'tree';
  return { page: 'session', key, view, runId: params.get('run') ?? undefined };
}

export function linkTo(route: Route): string {
  if (route.page !== 'session') return route.page === 'home' ? '#/' : `#/${route.page}`;
  const { key, view, runId } = route;
  const params = new URLSearchParams({ id: key, ...(view !== 'tree' && { view }), ...(runId && { run: runId }) });
  return `#/session?${params.toString().replaceAll('%3A', ':')}`;
}

export const sessionRoute = (key: string, view: View = 'tree'): SessionRoute => ({ page: 'session', key, view });

export function go(route: Route, { replace = false } = {}): void {
  if (replace) location.replace(linkTo(route));
  else location.assign(linkTo(route));
  // The browser's own event comes later, and a quick second key would act on the old route.
  dispatchEvent(new Event('hashchange'));
}

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export const useRoute = (): Route => parseRoute(useSyncExternalStore(subscribe, () => location.hash));
