import { expect, onTestFinished, test } from 'vitest';
import { forever, gate, tool } from '#test/model';
import type { Json } from '#test/rest';
import { button, connection, panel, press, row, shows } from './browser.js';
import { cable, eventsOf, happened, hook, offshoot, page, scripts, session, visit } from './stage.js';

const status = () => panel(page).getByRole('status', { name: 'Status' });

export function truth(): void {
  test('a pause in a slow model call shows at once, and can be withdrawn', async () => {
    const key = await session();
    const { runId } = await offshoot.spawn(key, '@hang');
    await happened(key, 'step.started');
    await press(await visit(key, { runId }), 'Pause');
    await shows(status(), 'pausing');
    await shows(row(page, '@hang'), 'pausing');
    await press(page, 'Resume');
    await shows(status(), 'running');
  });

  test('a stop that waits for a tool shows at once, and can be forced', async () => {
    scripts.sleeper = ({ step }) => (step === 0 ? tool('exec', { command: 'sleep 600' }) : forever());
    const key = await session();
    const { runId } = await offshoot.spawn(key, '@sleeper');
    await happened(key, 'tool.started');
    await press(await visit(key, { runId }), 'Stop');
    await press(page.getByRole('dialog'), 'Stop');
    await shows(status(), 'stopping');
    expect(await button(page, 'Pause').count()).toBe(0);
    await press(page, 'Stop now');
    await press(page.getByRole('dialog'), 'Stop');
    await shows(status(), 'interrupted');
  });

  test('a follow-up may start with a slash, and comes after the earlier transcript', async () => {
    scripts.followed = ({ step, lastUser }) => ({ text: step === 0 ? 'First answer.' : `Heard ${lastUser}` });
    const key = await session();
    const { runId } = await offshoot.ended((await offshoot.spawn(key, '@followed')).runId);
    await visit(key, { runId });
    await page.getByLabel('Follow up').fill('/help is missing a line');
    await page.keyboard.press('Enter');
    await shows(panel(page), /Earlier run.*First answer\..*This run.*Heard.*\/help is missing a line/s);
  });

  test('a frozen server is not live, and its errors go when it thaws', async () => {
    await visit(await session());
    const banner = page.getByRole('status', { name: 'Server' });
    cable.freeze();
    await shows(connection(page), 'reconnecting');
    await shows(banner, 'does not answer');
    cable.mend();
    await shows(connection(page), 'live');
    await page.getByText('does not answer').waitFor({ state: 'detached' });
  });

  test('a refusal goes when its field is changed', async () => {
    await press(await visit(await session()), 'New session');
    await page.getByLabel('Name', { exact: true }).fill('no spaces');
    await page.keyboard.press('Enter');
    await page.getByRole('alert').waitFor();
    await page.keyboard.press('Backspace');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('a reply that did not reach its channel says why, in the chat and the inbox', async () => {
    const key = await session({ kind: 'hosted' });
    await offshoot.say(key, 'Hello', { channel: 'hook' });
    await visit(key, { view: 'inbox' });
    await shows(page.getByRole('article'), /A reply to hook.*Not delivered.*500/);
    await page.keyboard.press('3');
    await shows(page.getByRole('log').getByRole('article'), /All done\..*Not delivered.*500/s);
    hook.status = 200;
    await press(page, 'Redeliver');
    await shows(page.getByRole('log'), 'Delivered to hook');
  });

  test('messages that are typed faster than they are sent stay apart, and in order', async () => {
    const key = await session({ kind: 'hosted' });
    await visit(key, { view: 'chat' });
    await page.getByLabel('Message the agent').focus();
    cable.freeze();
    await page.keyboard.type('one\ntwo\n/etc/hosts\n');
    cable.mend();
    await happened(key, 'message.received', 3);
    expect((await eventsOf(key, 'message.received')).map(({ data }) => data.text)).toEqual([
      'one',
      'two',
      '/etc/hosts',
    ]);
    await shows(page.getByRole('log'), '/etc/hosts');
    expect(await page.locator('.message.person .text').allInnerTexts()).toEqual(['one', 'two', '/etc/hosts']);
  });

  test('a bar of the timeline carries its run’s name', async () => {
    const key = await session();
    await offshoot.ended((await offshoot.spawn(key, 'Count the sheep')).runId);
    await visit(key, { view: 'timeline' });
    await shows(row(page, 'Count the sheep').locator('.track'), 'Count the sheep');
  });

  test('a page that was left open does not erase its tree when a later one of that name is erased', async () => {
    const key = await session({ name: 'reused' });
    const { sessionId } = await offshoot.get(`/v1/sessions/${key}`);
    await visit(key);
    // The page sees nothing of the second tree but the answer that its key gets while it is being erased.
    const erased = gate();
    const byKey = (url: URL) => decodeURIComponent(url.pathname) === `/v1/sessions/${key}`;
    await page.route(byKey, (route) =>
      erased.pass().then(() => route.fulfill({ status: 410, contentType: 'application/problem+json', json })),
    );
    onTestFinished(() => page.unroute(byKey));
    await erased.reached();
    await offshoot.ok(offshoot.post(`/v1/sessions/${key}/close`));
    const later = await offshoot.ok(offshoot.post('/v1/sessions', { kind: 'external', name: 'reused' }));
    await offshoot.ok(offshoot.send('DELETE', `/v1/sessions/${later.sessionId}`));
    const json: Json = (await offshoot.send('GET', `/v1/sessions/${later.sessionId}`)).body;
    const asking = page.waitForResponse((response) => new URL(response.url()).pathname.endsWith(sessionId));
    erased.open();
    expect((await asking).request().method()).toBe('GET');
    await shows(page.getByRole('main'), 'was erased');
    expect((await offshoot.send('GET', `/v1/sessions/${sessionId}`)).status).toBe(200);
  });

  test('a link to a child’s session leads to its own tree, and not to a later one of that name', async () => {
    const key = await session({ name: 'renewed' });
    const child = await offshoot.ended((await offshoot.spawn(key, 'Of the first tree')).runId);
    await offshoot.ok(offshoot.post(`/v1/sessions/${key}/close`));
    await session({ name: 'renewed' });
    await page.goto(`${cable.url}/#/session?id=${child.sessionKey}&run=${child.runId}`);
    await shows(page.getByRole('heading', { level: 1 }), 'renewed');
    expect(await panel(page).getByRole('heading', { level: 2 }).innerText()).toBe('Of the first tree');
  });

  test('an approval spells out what only looks like a space, or like nothing', async () => {
    // To the shell, no comment starts after a no-break space.
    scripts.sly = () => tool('exec', { command: 'echo a\u00a0#; rm -rf ./a\u3164\ufe0f\u2028\u202e é' });
    const key = await session();
    const { runId } = await offshoot.spawn(key, '@sly');
    const command = (await visit(key, { runId })).getByRole('article', { name: 'Approval' }).locator('.code');
    expect(await command.textContent()).toBe('echo a\\u{a0}#; rm -rf ./a\\u{3164}\\u{fe0f}\\u{2028}\\u{202e} é');
  });
}
