import type { ControlAnswer } from '#contracts/runs';
import { connect } from './connect.js';
import { isSessionKey } from './describeRun.js';
import { print, printJson, type JsonOption } from './output.js';

interface ControlOptions extends JsonOption {
  /** With it, the server resolves the target among this session's descendants. */
  session?: string;
}

export async function steer(target: string, message: string, { session: key, json }: ControlOptions): Promise<void> {
  const offshoot = await connect();
  const answer = await (key
    ? offshoot.call('steerSubagent', { params: { key, target }, body: { message } })
    : offshoot.runs.steer(target, message));
  if (json) printJson(answer);
  else print(`Queued for the next step of ${answer.runId}`);
}

export async function stop(target: string, options: ControlOptions & { force?: boolean }): Promise<void> {
  const { session: key, force, json } = options;
  const offshoot = await connect();
  if (!key && isSessionKey(target)) {
    const answer = await offshoot.call('stopSession', { params: { key: target } });
    return json ? printJson(answer) : print(`Stopped ${answer.stopped} run(s) of ${answer.sessionKey}`);
  }
  const answer = await (key
    ? offshoot.call('stopSubagent', { params: { key, target }, body: { force } })
    : offshoot.runs.stop(target, { force }));
  confirm('Stopping', answer, json);
}

export async function pause(target: string, { session: key, json }: ControlOptions): Promise<void> {
  const offshoot = await connect();
  const answer = await (key
    ? offshoot.call('pauseSubagent', { params: { key, target } })
    : offshoot.runs.pause(target));
  confirm('Pausing', answer, json);
}

export async function resume(target: string, { session: key, json }: ControlOptions): Promise<void> {
  const offshoot = await connect();
  const answer = await (key
    ? offshoot.call('resumeSubagent', { params: { key, target } })
    : offshoot.runs.resume(target));
  confirm('Resuming', answer, json);
}

function confirm(doing: string, answer: ControlAnswer, json = false): void {
  if (json) printJson(answer);
  else print(answer.runIds.map((runId) => `${doing} ${runId}`).join('\n') || 'Nothing to do');
}
