import { mustHold } from '../batches/fanOut.js';
import { Refusal } from '../refusal.js';
import type { Run } from '../runs/run.js';
import type { RunSpec } from '../runs/runSpec.js';
import { openSession } from '../sessions/sessions.js';
import type { Decision } from '../tree/decision.js';
import { agentOf, usableModel } from './agents.js';
import { budgetsOver } from './budgets.js';
import { assertMayRunAgain, successorSpec } from './followUp.js';
import { enforceableRuntime } from './planRuntime.js';
import { assertRoomForChildren, startChild } from './spawn.js';
import { allowedForTenant } from './tenantLimits.js';

export interface RerunOrder {
  runId: string;
  atSeq: number;
  message?: string;
  model?: string;
}

/** Starts a sibling of a run, from its transcript as it stood after `atSeq`. */
export function rerun(d: Decision, { runId, atSeq, message, model }: RerunOrder): Run {
  const source = d.run(runId);
  const { requesterKey, runtime } = source.spec;
  if (requesterKey === null || runtime.type === 'acp') {
    throw new Refusal('no_transcript', `run ${runId} is a top-level turn or an ACP run, and cannot be run again`);
  }
  if (atSeq < source.seq || atSeq > d.tree.seq) {
    throw new Refusal('invalid_request', `atSeq must be from ${source.seq}, its spawn, to ${d.tree.seq}`);
  }
  d.assertSpawningNotPaused();
  assertRoomForChildren(d, openSession(d, requesterKey), 1);

  // Before its first step the transcript does not hold the task, so the new run must be given it.
  const briefed = source.briefedSeq !== null && source.briefedSeq <= atSeq;
  const context = [!briefed && source.spec.context, message].filter(Boolean).join('\n\n');
  const spec = { ...siblingSpec(d, source, briefed, model), context: context || null, announce: true };
  return startChild(d, d.newId(), spec, { sessionKey: source.sessionKey, throughSeq: atSeq });
}

/** The spec of a run that goes on from another's transcript, in a session of its own. `briefed` says it holds the task. */
export function siblingSpec(d: Decision, source: Run, briefed: boolean, model: string | undefined): RunSpec {
  const { agentId, requesterKey, runtime, budget, origin, attachments } = source.spec;
  const requester = d.session(requesterKey ?? d.tree.rootKey);
  assertMayRunAgain(d, requester, source);
  const budgets = [...budgetsOver(d, requester.id).map((scope) => scope.budget), ...(budget ? [budget] : [])];
  const withModel = (name: string): RunSpec['runtime'] =>
    runtime.type === 'acp'
      ? { ...runtime, model: name }
      : { ...runtime, models: [usableModel(d.settings, agentOf(d.settings, agentId), name)] };
  return {
    ...successorSpec(d.settings, source),
    origin: briefed || origin === 'rerun' ? 'rerun' : 'spawn',
    sessionId: d.newId(),
    ...(!briefed && attachments && { attachments }),
    taskName: null,
    runtime: enforceableRuntime(
      allowedForTenant(d.settings, model === undefined ? runtime : withModel(model)),
      budgets,
    ),
    held: mustHold(requester),
  };
}
