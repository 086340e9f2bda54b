import { loadConfig } from '#config/loadConfig';
import { Database } from '#database/database';
import { claimRun } from '#domain/runs/claim';
import { recordReply, type StepReply } from '#domain/steps/recordReply';
import { spawn } from '#domain/spawning/spawn';
import { finishTool } from '#domain/steps/toolCalls';
import type { Decision } from '#domain/tree/decision';
import { NO_USAGE } from '#domain/usage';
import { SYSTEM } from '#domain/values';
import { EventStore } from '#event-store/eventStore';
import type { Place } from '#test/pods';
import { ANSWER } from './model.js';

const RUNS_PER_COMMIT = 100;
const prompt = { hash: 'bench', system: '', tools: [] };
const facts = { catalog: [], byModel: false, permittedAgents: null, warnings: [] };
const reply: StepReply = {
  model: null,
  text: ANSWER,
  thinking: [],
  calls: [],
  finish: 'stop',
  tokens: NO_USAGE,
  outputCheck: null,
};

/** Ten events: a spawn, one tool round, an answer and its announcement. */
function wholeRun(d: Decision): void {
  const { id: runId } = spawn(d, d.tree.rootKey, { origin: 'spawn', task: 'Summarise the note' }, facts);
  const claimed = claimRun(d, { runId, wake: d.run(runId).wake, workerId: 'bench', prompt, obstacle: null });
  if (!claimed) throw new Error('a new run could not be claimed');
  const calls = [{ id: 'call', name: 'read', arguments: '{"path":"note.txt"}' }];
  const next = recordReply(d, claimed.claim, { ...reply, text: '', calls, finish: 'tool_calls' });
  if (next.do === 'run-tool') finishTool(d, claimed.claim, next.call, { text: 'text '.repeat(40), status: 'ok' });
  recordReply(d, claimed.claim, reply);
}

/** Adds finished runs through the real deciders and event log, with no queue or model. Returns the tree's head. */
export async function growHistory({ env, cwd }: Place, treeId: string, runs: number): Promise<number> {
  const { settings, databaseUrl } = loadConfig(env, cwd);
  const db = new Database(databaseUrl ?? '');
  const log = new EventStore({
    db,
    groupDb: db,
    settingsFor: () => settings,
    onCommit: () => undefined,
    onAppend: () => undefined,
    onGroupError: console.error,
  });
  let head = 0;
  for (let grown = 0; grown < runs; grown += RUNS_PER_COMMIT) {
    const { result } = await log.execute(treeId, SYSTEM, (d) => {
      for (let run = 0; run < RUNS_PER_COMMIT; run++) wholeRun(d);
      return d.tree.seq;
    });
    head = result;
  }
  await db.close();
  return head;
}
