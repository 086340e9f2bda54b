import { Refusal } from '../refusal.js';
import type { Run } from '../runs/run.js';
import type { RunSpec } from '../runs/runSpec.js';
import type { Session } from '../sessions/session.js';
import type { Settings } from '../settings.js';
import { withCause } from '../runs/cause.js';
import { withRequirements } from '../tools/newerTools.js';
import type { Decision } from '../tree/decision.js';
import { agentOf, findAgent, placeOf } from './agents.js';
import { budgetsOver, spentBudget } from './budgets.js';
import { enforceableRuntime, targetAgent, whyUnenforceable } from './planRuntime.js';
import { withTenantFallbacks } from './tenantLimits.js';

/** The spec of a new run copied from an earlier one, outside its batch and thread. A sandbox is never lost. */
export function successorSpec(settings: Settings, { spec: { retryOf, schedule, attachments, ...spec } }: Run): RunSpec {
  const agent = findAgent(settings, spec.agentId);
  const keepsPlace = spec.sandboxed || !agent || spec.runtime.type === 'acp';
  const { sandboxed, backend } = keepsPlace ? spec : placeOf(settings, agent, false);
  return {
    ...spec,
    runtime: withTenantFallbacks(settings, spec.runtime),
    sandboxed,
    backend,
    context: null,
    delegationId: null,
    taskIndex: null,
    thread: null,
    warnings: [],
  };
}

/** Puts a successor in the worktree that the earlier run kept, and in its harness's session. */
export function whereItLeftOff({ worktree, worktreeReport, harnessSessionId }: Run, spec: RunSpec): RunSpec {
  const kept = worktree !== 'wanted' && worktreeReport?.pruned === false ? worktree : null;
  const { runtime } = spec;
  return {
    ...spec,
    ...(kept && { cwd: kept.folder, wantsWorktree: false }),
    runtime:
      runtime.type === 'acp' ? { ...runtime, resumeSessionId: harnessSessionId ?? runtime.resumeSessionId } : runtime,
  };
}

/** An old run must not be a way around what the configuration forbids today. */
export function assertMayRunAgain({ settings }: Decision, requester: Session, { spec }: Run): void {
  const own = agentOf(settings, requester.spec.agentId);
  const agent =
    spec.agentId === own.id ? own : targetAgent(settings, own, { origin: 'spawn', task: '', agentId: spec.agentId });
  if (spec.runtime.type !== 'acp') return;
  if (!settings.acp.enabled) throw new Refusal('runtime_unavailable', 'runtime "acp" needs acp.enabled');
  if (placeOf(settings, agent, false).sandboxed) {
    throw new Refusal(
      'sandbox_required',
      `an ACP harness runs outside the sandbox that sandbox.mode of ${agent.id} asks for`,
    );
  }
}

/** Why the budgets above a run have no room for one more like it, or could not count it. */
export function budgetObjection(d: Decision, { spec }: Run): string | null {
  const scopes = budgetsOver(d, spec.requesterKey ?? d.tree.rootKey);
  const budgets = scopes.map(({ budget }) => budget);
  return spentBudget(scopes, 1) ?? whyUnenforceable(spec.runtime, budgets);
}

/** Starts a new run in an ended child's session, to answer the message in its inbox. */
export function startFollowUp(d: Decision, sessionKey: string, how: Pick<RunSpec, 'announce' | 'held'>): void {
  const { lastRunId, inbox } = d.session(sessionKey);
  if (lastRunId === null) throw new Error(`session ${sessionKey} has had no run`);
  const last = d.run(lastRunId);
  const successor = whereItLeftOff(last, successorSpec(d.settings, last));
  const budgets = budgetsOver(d, last.spec.requesterKey ?? d.tree.rootKey).map(({ budget }) => budget);
  const spec: RunSpec = {
    ...successor,
    runtime: enforceableRuntime(successor.runtime, budgets),
    ...how,
    origin: 'follow_up',
    task: inbox.findLast((input) => input.kind === 'message')?.text ?? last.spec.task,
    // The schema was for the task, and this is another question.
    outputSchema: null,
  };
  d.emit({ id: d.newId(), sessionKey }, 'run.spawned', withCause(d, withRequirements(d, spec)));
}
