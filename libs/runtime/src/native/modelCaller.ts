import { Injectable } from '@nestjs/common';
import { ClusterSignals } from '#cluster/clusterSignals';
import type { ModelRef, ModelRequest } from '#domain/model';
import type { NativeRuntime } from '#domain/runs/runSpec';
import { recordFailedAttempt } from '#domain/steps/recordReply';
import { note } from '#domain/steps/steps';
import { upgradeWire } from '#domain/steps/upgradeWire';
import { WIRE_REVISION } from '#domain/steps/wireRevision';
import type { MeteredReply } from '#models/attemptUsage';
import { ModelClient, type ModelDescription } from '#models/modelClient';
import { ModelError } from '#models/modelError';
import { Metrics } from '#observability/metrics';
import { ClaimedRun } from '../claimedRun.js';
import { Deltas } from './deltas.js';

/** Leaving a worker ends a run's background processes, browser and MCP connections. A fresh claim has none to lose. */
const PATIENCE_MS = { freshClaim: 0, underWay: 30_000 };

function patienceFor(
  { canWaitForProvider, run }: ClaimedRun,
  step: number | null,
  mayLeave: boolean,
): number | undefined {
  if (!canWaitForProvider || !mayLeave) return undefined;
  return step === run.apiCalls + 1 && run.calls.length === 0 ? PATIENCE_MS.freshClaim : PATIENCE_MS.underWay;
}

/** Makes the model call of one step, and tells watchers, metrics and the log how it goes. */
@Injectable()
export class ModelCaller {
  constructor(
    private readonly client: ModelClient,
    private readonly signals: ClusterSignals,
    private readonly metrics: Metrics,
  ) {}

  /** A local server may have to load the model before it can tell its window. */
  describe(claimed: ClaimedRun, model: ModelRef, signal = claimed.interrupted): Promise<ModelDescription> {
    return claimed.withoutStallCheck(this.client.describe(claimed.run.spec.agentId, model, signal));
  }

  /** `step` is `null` for a summary, whose text watchers are not shown. Unless it `mayLeave` its worker, it waits here. */
  async call(
    claimed: ClaimedRun,
    spec: NativeRuntime,
    step: number | null,
    request: ModelRequest,
    mayLeave = true,
  ): Promise<MeteredReply> {
    const { ref, run } = claimed;
    const deltas = new Deltas((part) => {
      if (step === null) return;
      this.signals.publish({ is: 'delta', treeId: ref.treeId, delta: { runId: run.id, step, ...part } });
    });
    const stopTimer = this.metrics.timeModelCall();
    const endSpan = claimed.trace?.startModelCall(spec.models[0], step, request);
    try {
      const reply = await claimed.withoutStallCheck(
        this.client.call({
          agentId: run.spec.agentId,
          models: spec.models,
          request: step === null ? request : await withWireRevision(claimed, spec, request),
          signal: claimed.interrupted,
          patienceMs: patienceFor(claimed, step, mayLeave),
          onDelta: (kind, text) => deltas.add(kind, text),
          onAttempt: ({ credential }) => {
            claimed.credential = credential;
            deltas.reset();
          },
          onRetry: (failed, usage) =>
            claimed.writeInBackground((d, claim) => {
              note(d, claim, 'step.retried', failed);
              recordFailedAttempt(d, claim, usage);
            }),
        }),
      );
      endSpan?.(reply);
      return reply;
    } catch (error) {
      endSpan?.(error instanceof ModelError ? error.code : 'interrupted');
      const usage = error instanceof ModelError && error.usage;
      if (usage) await claimed.write((d, claim) => recordFailedAttempt(d, claim, usage));
      throw error;
    } finally {
      stopTimer();
      deltas.reset();
    }
  }
}

/** Newer rules are recorded before they are used, so that the request can be rebuilt even if it is never answered. */
async function withWireRevision(
  claimed: ClaimedRun,
  spec: NativeRuntime,
  request: ModelRequest,
): Promise<ModelRequest> {
  const versioned = { wireRevision: claimed.wireRevision, ...request };
  if (versioned.wireRevision < WIRE_REVISION && claimed.wireCheck.differsToday(spec.models, versioned)) {
    versioned.wireRevision = claimed.wireRevision = await claimed.write(upgradeWire);
  }
  return versioned;
}
