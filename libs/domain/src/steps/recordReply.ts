import type { EventData } from '../events/event.js';
import { authorName, modelName, type ModelRef } from '../model.js';
import { ownedRun, type Claim } from '../runs/claim.js';
import { modelOf, type Run } from '../runs/run.js';
import { replyToPerson } from '../sessions/replies.js';
import type { Decision } from '../tree/decision.js';
import { priceTokens, type BilledTokens } from '../usage.js';
import { advance, type Directive } from './advance.js';
import {
  ANSWER_WAS_CUT,
  answerSoFar,
  CALL_WAS_CUT,
  completeCalls,
  continuationsOf,
  MAX_CONTINUATIONS,
} from './outputLimit.js';

type Reply = EventData<'run.progressed'>;
export type StepReply = Omit<Reply, 'step' | 'usage' | 'cut' | 'fallback' | 'unanswered'> & { tokens: BilledTokens };

export function recordReply(d: Decision, claim: Claim, given: StepReply): Directive {
  const run = ownedRun(d, claim);
  const reply = d.emit(run, 'run.progressed', replyData(d, run, given));
  for (const { id, inTranscript } of run.steers) if (inTranscript) d.emit(run, 'steer.delivered', { steerId: id });

  const { step, calls, text, cut } = reply;
  const complete = completeCalls(reply);
  const cutCall = calls[complete.length];
  if (cutCall) {
    d.emit(run, 'tool.finished', {
      step,
      index: complete.length,
      name: cutCall.name,
      text: CALL_WAS_CUT,
      status: 'error',
    });
  }
  const endsTurn = calls.length === 0 ? cut !== 'continued' : complete.some(({ name }) => name === 'sessions_yield');
  if (endsTurn) {
    const answer = answerSoFar(run, text).trim();
    replyToPerson(d, run, cut ? `${answer}\n\n${ANSWER_WAS_CUT}` : answer);
  }
  return advance(d, run.id, claim.prompt);
}

function replyData(d: Decision, run: Run, { tokens, ...reply }: StepReply): Reply {
  // Some providers call tools even when told not to.
  const calls = run.step?.toolChoice === 'none' ? [] : reply.calls;
  const usage = priceTokens({ ...tokens, estimated: false }, reply.model?.cost ?? null);
  const data = { step: run.apiCalls + 1, ...reply, calls, usage };

  const isEstimated = tokens.estimated || usage.total === 0;
  const isCut = reply.finish === 'length' && calls.length === 0;
  const isFallback = reply.model !== null && modelName(reply.model) !== modelOf(run.spec);
  const isUnanswered = run.step?.toolChoice === 'none' && !answerSoFar(run, reply.text).trim();
  // Beside a pod of the first release, a reply is recorded as that release would record it.
  if (!(isEstimated || isCut || isFallback || isUnanswered) || !d.canWrite(2)) return data;
  // A harness runs its own loop, and decides for itself whether to continue.
  const continues = run.spec.runtime.type === 'native' && continuationsOf(run) < MAX_CONTINUATIONS;
  return {
    ...data,
    ...(isEstimated && { usage: { ...usage, estimated: true } }),
    ...(isCut && (continues ? { cut: 'continued', outputCheck: null } : { cut: 'final' })),
    ...(isFallback && { fallback: true }),
    ...(isUnanswered && { unanswered: true }),
  };
}

/** Counts a failed model call against the run and its budgets. A request that was turned away cost nothing. */
export function recordFailedAttempt(
  d: Decision,
  claim: Claim,
  attempt: { model: ModelRef | null; tokens: BilledTokens },
): void {
  const run = ownedRun(d, claim);
  const usage = priceTokens(attempt.tokens, attempt.model?.cost ?? null);
  if (usage.total === 0 || !d.canWrite(2)) return;
  d.emit(run, 'attempt.billed', { step: run.apiCalls + 1, model: authorName(attempt.model), usage });
}
