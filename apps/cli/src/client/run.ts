import { readFile } from 'node:fs/promises';
import { text as readAll } from 'node:stream/consumers';
import type { Offshoot } from '#client/offshoot';
import type { JsonSchema } from '#client/schema';
import type { Run } from '#contracts/runs';
import type { SpawnAnswer, SpawnRequest } from '#contracts/spawning';
import type { StoredEvent } from '#domain/events/event';
import { isBelow } from '#domain/sessions/session';
import { quote } from '#domain/text/quote';
import type { RunStatus } from '#domain/values';
import { connect } from './connect.js';
import { waitNote } from './describeRun.js';
import { uploadAll, type AttachOption } from './files.js';
import { assertKnownModel } from './models.js';
import { note, print, printJson, type JsonOption } from './output.js';
import { openProgress, type Progress } from './progress.js';
import { nameAndAgent } from './targets.js';
import { branches, readOutlines } from './tree.js';
import { headOf, watchTree, type Position } from './watchTree.js';

const EXIT_CODES: Partial<Record<RunStatus, number>> = {
  completed: 0,
  failed: 2,
  timed_out: 3,
  interrupted: 4,
  stalled: 5,
};
const EXIT_UNKNOWN = 6;

interface RunOptions extends JsonOption, AttachOption, Pick<SpawnRequest, 'model' | 'thinking' | 'cwd' | 'label'> {
  agent?: string;
  session?: string;
  outputSchema?: string;
  detach?: boolean;
}

export async function run(task: string, options: RunOptions): Promise<void> {
  const {
    agent,
    session: name = `cli-${crypto.randomUUID().slice(0, 8)}`,
    outputSchema,
    attach,
    detach,
    json,
    ...spawn
  } = options;
  const output = outputSchema === undefined ? undefined : await readSchema(outputSchema);
  const progress = openProgress(process.stderr);
  const offshoot = await connect({ retries: Infinity, say: progress.say });
  const own = nameAndAgent(name, agent);
  await assertKnownModel(offshoot, spawn.model, own.agentId);
  const text = task === '-' ? await readAll(process.stdin) : task;
  const attachments = await uploadAll(offshoot, attach);
  const session = await offshoot.session(own);
  const start = await headOf(offshoot, session.id);
  const child = await session
    .spawn(text, { ...spawn, agentId: agent, attachments, output, announce: detach === true })
    .catch(async (error: unknown) => {
      // A named session stays, since another command may be using it.
      if (options.session === undefined) await session.close().catch(() => undefined);
      throw error;
    });

  if (child.resolvedProvider === 'offline')
    note(`${child.resolvedModel} is a test mode, not a language model.`, 'yellow');
  for (const warning of child.warnings) note(warning, 'yellow');
  if (detach) return json ? printJson(child) : print(child.runId);

  const ended = await follow(offshoot, start, child, progress);
  process.exitCode = EXIT_CODES[ended.status] ?? EXIT_UNKNOWN;
  if (json) printJson(ended);
  else printEnding(ended, output !== undefined);
}

async function readSchema(file: string): Promise<JsonSchema> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(file))) as JsonSchema;
  } catch (cause) {
    throw new Error(`Cannot read a JSON Schema from ${file}: ${(cause as Error).message}`, { cause });
  }
}

async function follow(offshoot: Offshoot, start: Position, child: SpawnAnswer, progress: Progress): Promise<Run> {
  const { runId, childSessionKey } = child;
  const done = new AbortController();
  const warn = (error: Error): void => {
    if (!done.signal.aborted) progress.say(error.message, 'yellow');
  };
  const stop = (): void => {
    progress.say(`Stopping ${runId}. Press Ctrl-C again to leave without waiting.`, 'yellow');
    offshoot.runs.stop(runId, { force: true, signal: done.signal }).catch(warn);
  };
  const show = (runs: Run[]): void => progress.show(branches(runs, runId));
  const onEvent = (event: StoredEvent): void => {
    if (event.sessionKey !== childSessionKey && !isBelow(event.sessionKey, childSessionKey)) return;
    const text = waitNote(offshoot.url, event);
    if (text) progress.say(text, 'yellow');
  };

  process.once('SIGINT', stop);
  watchTree(offshoot, start, done.signal, { onEvent, show }).catch(warn);
  const ended = await offshoot.runs.wait(runId).finally(() => {
    done.abort();
    process.off('SIGINT', stop);
  });
  show(await readOutlines(offshoot, start.key));
  return ended;
}

function printEnding(ended: Run, wantsOutput: boolean): void {
  const { status, exitReason, error, result, partialResult, output, worktree, statsLine } = ended;
  if (status !== 'completed') note(`The run ended ${status}: ${error?.message ?? exitReason}`, 'red');
  if (partialResult) note(`It had got this far:\n${partialResult}`, 'reset');
  if (status === 'completed' && wantsOutput) printJson(output);
  else if (result !== null) print(result);
  if (exitReason === 'max_iterations') note('It was cut short at its limit of tool rounds.', 'yellow');
  if (exitReason === 'output_limit') note("The model's output limit cut the answer off.", 'yellow');
  if (worktree && !worktree.pruned) note(`Its work is on branch ${worktree.branch}, in ${worktree.path}`);
  for (const { name, fileId } of ended.files) note(`It attached ${quote(name)}: offshoot download ${fileId}`);
  if (statsLine) note(statsLine);
}
