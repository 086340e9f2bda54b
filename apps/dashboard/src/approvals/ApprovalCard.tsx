import type { ReactNode } from 'react';
import type { Approval } from '#contracts/feeds';
import { useAccount } from '../data/account.js';
import { useAction } from '../data/useAction.js';
import type { Query } from '../data/useQuery.js';
import { Button } from '../ui/Button.js';
import { formatTime } from '../ui/format.js';
import { Failure } from '../ui/states.js';

export type Approvals = Query<{ approvals: Approval[] }>;

/** Controls and direction marks could make a command read as another. */
const revealHidden = (command: string): string =>
  command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

interface Props {
  approval: Approval;
  onAnswered: () => void;
  children?: ReactNode;
}

export function ApprovalCard({ approval, onAnswered, children }: Props): ReactNode {
  const { api, canWrite } = useAccount();
  const action = useAction();
  const answer = (approve: boolean) => (): void =>
    action.run(() => api.call('answerApproval', { params: { id: approval.id }, body: { approve } }).then(onAnswered));
  return (
    <section className="card approval" aria-label="Approval">
      <h3>Needs approval: {approval.reason}</h3>
      {/* Never cut short: the end of a command matters as much as its start. */}
      <div className="well text code">{revealHidden(approval.command)}</div>
      <Failure error={action.error} />
      <div className="line wrap">
        {canWrite && (
          <>
            <Button tone="primary" disabled={action.busy} onClick={answer(true)}>
              Approve
            </Button>
            <Button tone="danger" disabled={action.busy} onClick={answer(false)}>
              Deny
            </Button>
          </>
        )}
        {children}
        <small className="muted push">Expires {formatTime(approval.expiresAt)}</small>
      </div>
    </section>
  );
}
