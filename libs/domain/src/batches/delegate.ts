import { Refusal } from '../refusal.js';
import type { Run } from '../runs/run.js';
import { openSession } from '../sessions/sessions.js';
import { planSpawn } from '../spawning/planSpawn.js';
import { assertMaySpawn, startChild } from '../spawning/spawn.js';
import type { SpawnFacts, SpawnOrder } from '../spawning/spawnOrder.js';
import type { Decision } from '../tree/decision.js';
import { pausable, type Pausable } from '../tree/pausable.js';
import type { DelegationSpec } from './delegation.js';

// A batch's defaults are stored with every task, so a small request can be a large commit.
const MAX_BATCH_CHARS = 32_000_000;

export interface BatchOrder extends Pick<DelegationSpec, 'announce' | 'call'> {
  tasks: readonly SpawnOrder[];
}

export const delegate = pausable(function* (
  d: Decision,
  requesterKey: string,
  order: BatchOrder,
  facts: SpawnFacts,
): Pausable<{ delegationId: string; runs: Run[] }> {
  const requester = openSession(d, requesterKey);
  const { tasks, announce, call } = order;
  const { maxBatchSize } = d.settings.subagents;
  d.assertSpawningNotPaused();
  if (tasks.length === 0) throw new Refusal('invalid_request', 'tasks is empty');
  if (tasks.length > maxBatchSize && !requester.spec.fanOut) {
    const limit = `subagents.maxBatchSize, also named delegation.max_concurrent_children, is ${maxBatchSize}`;
    throw new Refusal('batch_too_large', `the batch has ${tasks.length} tasks and ${limit}: none was started`);
  }
  assertMaySpawn(d, requester, tasks.length, facts.byModel);

  const delegationId = d.newId();
  const members = tasks.map((task) => ({ task, runId: d.newId() }));
  const runIds = members.map(({ runId }) => runId);
  d.emit(requesterKey, 'delegation.dispatched', { delegationId, runIds, announce, call });
  let chars = 0;
  const runs: Run[] = [];
  for (const [taskIndex, { task, runId }] of members.entries()) {
    const spec = planSpawn(d, d.session(requesterKey), task, facts);
    chars += JSON.stringify(spec).length;
    if (chars > MAX_BATCH_CHARS) {
      const limit = `the limit of ${MAX_BATCH_CHARS} characters`;
      throw new Refusal(
        'batch_too_large',
        `with what each task inherits, the batch is past ${limit}: send it in parts`,
      );
    }
    runs.push(startChild(d, runId, { ...spec, delegationId, taskIndex, announce: announce !== 'none' }, null));
    yield;
  }
  return { delegationId, runs };
});
