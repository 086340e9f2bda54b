import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { parseJson } from '#contracts/parseInput';
import { delegatedTask, type DelegatedTask } from '#contracts/spawning';
import { Refusal } from '#domain/refusal';
import { PARKED, type ToolEffect } from '#domain/steps/toolCalls';
import { BatchService } from '#subagents/batchService';
import { steerMessage, SubagentsTool, targetText } from './subagents.js';
import { tidyFields } from './tidyFields.js';
import { attachmentsField, type TreeTool, type TreeToolCall } from './treeTool.js';

const { goal, context, role, model, thinking, tools, maxIterations, outputSchema } = delegatedTask.shape;
const task = z.strictObject({
  goal,
  context,
  attachments: attachmentsField,
  role,
  model,
  thinking,
  tools,
  max_iterations: maxIterations,
  output_schema: outputSchema,
});
type Task = z.output<typeof task>;

const IGNORED = ['background', 'toolsets', 'acp_command', 'acp_args'];

/** Absent fields stay absent, so that they do not hide the batch's defaults. */
function camelCased<Fields extends Partial<Task>>({
  max_iterations,
  output_schema,
  ...rest
}: Fields): Omit<Fields, 'max_iterations' | 'output_schema'> & Pick<DelegatedTask, 'maxIterations' | 'outputSchema'> {
  return {
    ...rest,
    ...(max_iterations && { maxIterations: max_iterations }),
    ...(output_schema && { outputSchema: output_schema }),
  };
}

const input = task.partial().extend({
  tasks: z.array(task).optional().describe('A batch, instead of goal.'),
  action: z.enum(['spawn', 'list', 'steer', 'stop']).default('spawn'),
  subagent_id: targetText.optional().describe('For steer and stop: its run id.'),
  message: steerMessage,
});

@Injectable()
export class DelegateTaskTool implements TreeTool {
  readonly name = 'delegate_task';
  readonly description =
    'Hand one goal, or a batch of independent tasks, to sub-agents that work in parallel. They know nothing of this ' +
    'conversation: put every fact they need into goal and context. All results come back together, in task order, ' +
    'either as the result of this call or, if it answers "dispatched", later as one message. Never poll for them. ' +
    'With action, it lists, steers or stops your sub-agents instead.';
  readonly input = input;
  readonly ignored = IGNORED;

  constructor(
    private readonly batches: BatchService,
    private readonly subagents: SubagentsTool,
  ) {}

  repair(fields: Record<string, unknown>, warnings: string[]): Record<string, unknown> {
    const tasks = typeof fields.tasks === 'string' ? parseJson(fields.tasks, 'tasks') : fields.tasks;
    return {
      ...fields,
      tasks: Array.isArray(tasks) ? tasks.map((each) => tidyFields(each, task, IGNORED, warnings)) : tasks,
    };
  }

  async prepare(
    { action, subagent_id: target, message, tasks = [], ...single }: z.output<typeof input>,
    { requester, run, index, fileIdsOf }: TreeToolCall,
    warnings: string[],
  ): Promise<ToolEffect> {
    if (action !== 'spawn' && single.attachments?.length)
      throw new Refusal('invalid_request', `${action} takes no attachments`);
    if (action !== 'spawn') return this.subagents.prepareAction({ action, target, message }, requester, 'subagent_id');
    if (tasks.length === 0 && single.goal === undefined) throw new Refusal('invalid_request', 'give goal or tasks');
    if (tasks.length > 0 && single.goal !== undefined)
      warnings.push('goal has no effect beside tasks, and was ignored');
    for (const each of [single, ...tasks]) if (each.attachments) each.attachments = await fileIdsOf(each.attachments);
    const batch = tasks.length > 0 && { goal: undefined, tasks: tasks.map(camelCased) };
    // A top-level session stays free to talk. An orchestrator has nothing to do but wait.
    const waits = run.spec.depth > 0;
    const options = { warnings, call: waits ? { runId: run.id, index } : null };
    const dispatch = await this.batches.prepareDelegate(requester, { ...camelCased(single), ...batch }, options);
    return (d) => {
      const { status, delegationId, runIds, logs, warnings: notes } = dispatch(d);
      return waits
        ? PARKED
        : { status, delegation_id: delegationId, subagent_ids: runIds, live_transcripts: logs, warnings: notes };
    };
  }
}
