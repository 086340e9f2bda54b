import type { Body } from '#client/index';
import type { Offshoot } from '#client/offshoot';
import type { ScheduleView } from '#contracts/schedules';
import { connect } from './connect.js';
import { assertKnownModel } from './models.js';
import { note, print, printJson, type JsonOption } from './output.js';
import { oneLine } from './plainText.js';
import { isOpen, startInSession } from './startInSession.js';
import { findSession, nameAndAgent } from './targets.js';

type SetOptions = JsonOption & Omit<Body<'setSchedule'>, 'spawn'> & { model?: string };

function lineOf({ name, cron, at, timezone, status, nextRunAt, pausedReason }: ScheduleView): string {
  return oneLine(
    [name, `${cron ?? at} (${timezone})`, nextRunAt ? `next ${nextRunAt}` : status, pausedReason ?? '']
      .join('  ')
      .trim(),
  );
}

async function setInNewSession(
  offshoot: Offshoot,
  key: string,
  name: string,
  body: Body<'setSchedule'>,
): Promise<ScheduleView> {
  const own = nameAndAgent(key, undefined);
  await assertKnownModel(offshoot, body.spawn.model, own.agentId);
  const schedule = await startInSession(offshoot, own, (session) => session.schedule(name, body));
  note(`Created the external session ${key}, whose inbox gets the results.`);
  return schedule;
}

async function setInSession(
  offshoot: Offshoot,
  key: string,
  name: string,
  body: Body<'setSchedule'>,
): Promise<ScheduleView> {
  const { agentId } = await offshoot.call('getSession', { params: { key } });
  await assertKnownModel(offshoot, body.spawn.model, agentId);
  return offshoot.call('setSchedule', { params: { key, name }, body });
}

export async function setSchedule(session: string, name: string, task: string, options: SetOptions): Promise<void> {
  const { json, model, ...times } = options;
  const offshoot = await connect();
  const key = await findSession(offshoot, session);
  // A name that is free gets an external session, as with `run --session`. An id or a key must exist.
  const isFreeName = key.endsWith(`:${session}`) && !(await isOpen(offshoot, key));
  const set = isFreeName ? setInNewSession : setInSession;
  const schedule = await set(offshoot, key, name, { ...times, spawn: { task, model } });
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
