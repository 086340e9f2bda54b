import { useMemo, useState } from 'react';
import { rowsOf, type Branch, type Row } from './branches.js';

export interface Rows {
  rows: Row[];
  filter: string;
  setFilter: (filter: string) => void;
  toggle: (runId: string) => void;
}

export function useRows(branches: Branch[]): Rows {
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [filter, setFilter] = useState('');
  function toggle(runId: string): void {
    const next = new Set(folded);
    if (!next.delete(runId)) next.add(runId);
    setFolded(next);
  }
  const rows = useMemo(() => rowsOf(branches, folded, filter), [branches, folded, filter]);
  return { rows, filter, setFilter, toggle };
}
