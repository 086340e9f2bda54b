import { useEffect, useState, type ReactNode } from 'react';
import { hasCode } from '#client/errors';
import { useAccount } from '../data/account.js';
import { forgetDrafts } from '../data/useOutbox.js';
import { useQuery } from '../data/useQuery.js';
import { formatTime } from '../ui/format.js';
import { Empty } from '../ui/states.js';

/** `treeId` is unknown when the address names the session by its key, and the page never saw it. */
export function ErasedSession({ treeId }: { treeId: string | undefined }): ReactNode {
  const { api, canWrite } = useAccount();
  const [complete, setComplete] = useState(false);
  // Erasing an erased tree by its id changes nothing, and is how the API reports the progress.
  async function load(signal: AbortSignal): Promise<string | null> {
    if (!treeId || !canWrite) return null;
    const request = { params: { key: treeId }, signal };
    // The key may have passed to another tree since the page last saw this one, which must then be left whole.
    if (!hasCode(await api.call('getSession', request).catch((error: unknown) => error), 'erased')) return null;
    const answer = await api.call('eraseSession', request);
    const [erasure] = answer.erasures;
    if (!erasure) return null;
    setComplete(answer.complete);
    const progress = answer.complete ? 'Its words have left the database.' : 'Its words are being removed…';
    return `By “${erasure.erasedBy.id}”, at ${formatTime(erasure.erasedAt)}. ${progress}`;
  }
  const { data: report } = useQuery(load, [treeId], { poll: !complete });
  useEffect(() => {
    if (treeId) forgetDrafts(treeId);
  }, [treeId]);
  return (
    <Empty icon="shield" title="This session was erased" isPage>
      <p role="status">{report}</p>
    </Empty>
  );
}
