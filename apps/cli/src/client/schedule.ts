import { hasCode } from '#client/errors';
import type { Body } from '#client/index';
import type { Offshoot } from '#client/offshoot';
import type { ScheduleView } from '#contracts/schedules';
import { connect } from './connect.js';
import { assertKnownModel } from './models.js';
import { note, print, printJson, type JsonOption } from './output.js';
import { oneLine } from './plainText.js';
import { findSession, nameAndAgent } from './targets.js';

type SetOptions = JsonOption & Omit<Body<'setSchedule'>, 'spawn'> & { model?: string };

function lineOf({ name, cron, at, timezone, status, nextRunAt, pausedReason }: ScheduleView): string {
  return oneLine(
    [name, `${cron ?? at} (${timezone})`, nextRunAt ? `next ${nextRunAt}` : status, pausedReason ?? '']
      .join('  ')
      .trim(),
  );
}

/** A name that is free gets an external session, as with `run --session`. An id or a key must exist. */
async function findOrCreateSession(offshoot: Offshoot, text: string, model: string | undefined): Promise<string> {
  const key = await findSession(offshoot, text);
  const isName = key.endsWith(`:${text}`);
  const found = await offshoot.call('getSession', { params: { key } }).catch((error: unknown) => {
    if (!isName || !hasCode(error, 'not_found', 'erased')) throw error;
  });
  await assertKnownModel(offshoot, model, found?.agentId ?? nameAndAgent(key, undefined).agentId);
  // Closing a session frees its name, but its key still finds it.
  if (isName && found?.closedAt !== null) {
    await offshoot.session(nameAndAgent(key, undefined));
    note(`Created the external session ${key}, whose inbox gets the results.`);
  }
  return key;
}

export async function setSchedule(session: string, name: string, task: string, options: SetOptions): Promise<void> {
  const { json, model, ...times } = options;
  const offshoot = await connect();
  const params = { key: await findOrCreateSession(offshoot, session, model), name };
  const schedule = await offshoot.call('setSchedule', { params, body: { ...times, spawn: { task, model } } });
  if (json) printJson(schedule);
  else print(lineOf(schedule));
}

export async function listSchedules(session: string, { json }: JsonOption): Promise<void> {
  const offshoot = await connect();
  const { schedules } = await offshoot.call('listSchedules', { params: { key: await findSession(offshoot, session) } });
  if (json) printJson(schedules);
  else print(schedules.map(lineOf).join('\n') || 'No schedules');
}

export async function removeSchedule(session: string, name: string, { json }: JsonOption): Promise<void> {
  const offshoot = await connect();
  const answer = await offshoot.call('deleteSchedule', { params: { key: await findSession(offshoot, session), name } });
  if (json) printJson(answer);
  else print(`Removed ${name}`);
}
