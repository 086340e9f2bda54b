import type { ReactNode } from 'react';
import { explain } from '../data/errors.js';
import { Icon, type IconName } from './Icon.js';

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Failure({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  return (
    <p className="note bad" role="alert">
      {explain(error)}
    </p>
  );
}

/** Stands in for what has not arrived yet, or could not. */
export function Pending({ error }: { error: Error | null }): ReactNode {
  if (!error) return <div className="empty loading">Loading…</div>;
  return (
    <Empty icon="alert" title="This could not be loaded">
      <p role="alert">{explain(error)}</p>
    </Empty>
  );
}
