import { useEffect, useState, type ReactNode } from 'react';
import type { Approval } from '#contracts/feeds';
import type { Run } from '#contracts/runs';
import { spellOutInvisible } from '#domain/text/spellOut';
import { useAccount } from '../data/account.js';
import { useAction } from '../data/useAction.js';
import { titleOf } from '../tree/branches.js';
import { Figure, Status } from '../ui/badges.js';
import { Button } from '../ui/Button.js';
import { formatTime, sessionName } from '../ui/format.js';
import { ActionFailure } from '../ui/states.js';

/** A press that comes sooner was aimed at whatever stood here before. */
const READING_MS = 700;

interface Props {
  approval: Approval;
  asker: Run | undefined;
  /** False once the server no longer lists it. */
  listed?: boolean;
  onAnswered: () => void;
  children?: ReactNode;
}

/** It keeps its size and its buttons once it is answered, so that nothing moves under the pointer. */
export function ApprovalCard({ approval, asker, listed = true, onAnswered, children }: Props): ReactNode {
  const { api, canWrite } = useAccount();
  const action = useAction(listed);
  const [resolution, setResolution] = useState<string | null>(null);
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), READING_MS);
    return () => clearTimeout(timer);
  }, []);

  const answer = (approve: boolean) => (): void =>
    action.run(async (idempotencyKey) => {
      const params = { id: approval.id };
      setResolution((await api.call('answerApproval', { params, body: { approve }, idempotencyKey })).resolution);
      onAnswered();
    });
  const outcome = resolution ?? (listed ? null : 'no longer open');
  const disabled = !armed || action.busy || outcome !== null;
  const who = asker && `${titleOf(asker)} (agent ${asker.agentId})`;
  return (
    <article className={outcome ? 'card' : 'card approval'} aria-label="Approval">
      <b>Needs approval: {approval.reason}</b>
      {/* Never cut short: the end of a command matters as much as its start. */}
      <div className="well text code">{spellOutInvisible(approval.command)}</div>
      <dl className="facts">
        <Figure label="Folder">
          <code>{approval.folder === null ? 'not recorded' : spellOutInvisible(approval.folder)}</code>
        </Figure>
        <Figure label="Asked by">
          <span className="clip block" title={who}>
            {who ?? '…'}
          </span>
        </Figure>
        <Figure label="Session">{sessionName(approval.sessionKey)}</Figure>
        <Figure label="State">
          <span className="clip block" role="status">
            {outcome ? <Status status={outcome} /> : `open until ${formatTime(approval.expiresAt)}`}
          </span>
        </Figure>
      </dl>
      <div className="line wrap">
        {canWrite && (
          <>
            <Button tone="primary" disabled={disabled} onClick={answer(true)}>
              Approve
            </Button>
            <Button tone="danger" disabled={disabled} onClick={answer(false)}>
              Deny
            </Button>
          </>
        )}
        {children}
      </div>
      <ActionFailure error={action.error} />
    </article>
  );
}
