import type { ReactNode } from 'react';
import { linkTo, sessionRoute } from '../shell/route.js';
import { Empty, Pending } from '../ui/states.js';
import { ApprovalCard, type Approvals } from './ApprovalCard.js';

export function ApprovalsPage({ approvals }: { approvals: Approvals }): ReactNode {
  if (!approvals.data) return <Pending error={approvals.error} />;
  if (approvals.data.approvals.length === 0) {
    return (
      <Empty icon="shield" title="Nothing needs approval">
        <p>
          With <code>approvals.mode: "ask"</code>, a run that wants a dangerous command waits here for your answer.
        </p>
      </Empty>
    );
  }
  return (
    <div className="scroll stack">
      <h1>Approvals</h1>
      {/* Oldest first, so that a new one never slides under the pointer. */}
      {approvals.data.approvals.toReversed().map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} onAnswered={approvals.refresh}>
          <a className="link" href={linkTo({ ...sessionRoute(approval.sessionKey), runId: approval.runId })}>
            Open the run
          </a>
        </ApprovalCard>
      ))}
    </div>
  );
}
