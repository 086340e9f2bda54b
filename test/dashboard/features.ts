import { expect, onTestFinished, test } from 'vitest';
import { makeImage } from '#test/images';
import { tool } from '#test/model';
import { restClient } from '#test/rest';
import { until } from '#test/until';
import { button, panel, press, row, shows } from './browser.js';
import { cable, offshoot, open, page, scripts, session, visit } from './stage.js';

const dialog = () => page.getByRole('dialog');

async function submit(verb: string, fields: Record<string, string>): Promise<void> {
  for (const [label, text] of Object.entries(fields)) await dialog().getByLabel(label, { exact: true }).fill(text);
  await press(dialog(), verb);
}

export function features(): void {
  test('why a run waits, and until when', async () => {
    scripts.caller = () => tool('find_order');
    const key = await session({
      tools: [{ name: 'find_order', description: 'Finds', inputSchema: { type: 'object' } }],
    });
    const { runId } = await offshoot.spawn(key, 'Limited', { model: 'busy/limited' });
    await offshoot.spawn(key, '@caller');
    await visit(key, { runId });
    await shows(row(page, 'Limited'), /waiting.*rate limit, until .*\d/);
    await shows(panel(page), /next try is at .*\d.* gives up at .*\d.*Slow down/s);
    await row(page, '@caller').click();
    await shows(panel(page), /answer its call to find_order, until .*\d/);
  });

  test('a retry on another model, after what the failed run did', async () => {
    const key = await session();
    const { runId } = await offshoot.ended((await offshoot.spawn(key, '@fail')).runId);
    await press(await visit(key, { runId }), 'Retry');
    await submit('Retry', { Model: 'scripted/large' });
    await shows(panel(page), /Earlier run.*Bad luck.*This run.*scripted\/large.*Done this time/s);
    await visit(key, { runId });
    await button(page, 'Open its retry').waitFor();
    expect(await button(page, 'Retry').count()).toBe(0);
  });

  test('the model that answered, when that is a fallback', async () => {
    const key = await session({ agentId: 'spare' });
    const { runId } = await offshoot.spawn(key, 'Anything');
    await shows(panel(await visit(key, { runId })).getByRole('group', { name: 'Step 1' }), /scripted\/small.*fallback/);
  });

  test('a summary, in its place in the transcript', async () => {
    scripts.long = ({ nth, toolNames }) => {
      if (toolNames.length === 0) return { text: 'It read **four** files.' };
      if (nth === 4) return { status: 400, error: "This model's maximum context length is 1000 tokens" };
      return nth < 4 ? { ...tool('read', { path: `${nth}` }), text: 'long '.repeat(400) } : { text: 'Fits.' };
    };
    const key = await session();
    const { runId } = await offshoot.ended((await offshoot.spawn(key, '@long')).runId);
    await visit(key, { runId });
    await page.getByText('Summary of the earlier steps').first().click();
    await shows(panel(page).locator('details strong'), 'four');
  });

  test('images that a run was given, and those that a tool showed it', async () => {
    scripts.looker = ({ step, lastUser }) =>
      step === 0 ? tool('read', { path: /attachments\/[^"]+/.exec(lastUser)?.[0] }) : { text: 'Red.' };
    const key = await session();
    await press(await visit(key), 'Spawn');
    const buffer = await makeImage(30, 20).png().toBuffer();
    await dialog().getByLabel('Files').setInputFiles({ name: 'red.png', mimeType: 'image/png', buffer });
    await submit('Spawn', { Task: '@looker', Model: 'sighted/eye' });
    const widths = "[...document.querySelectorAll('.picture')].map((image) => image.naturalWidth).join()";
    await until('both images', async () => (await page.evaluate(widths)) === '30,30');

    const secret = await offshoot.upload('secret.txt', 'No image');
    await offshoot.spawn(key, 'Anything', { attachments: [secret.fileId] });
    expect((await offshoot.send('GET', `/v1/sessions/${key}/images/${secret.sha256}`)).status).toBe(404);
  });

  test('a schedule, which an edit leaves as it was but for the change', async () => {
    const key = await session();
    const path = `/v1/sessions/${key}/schedules/digest`;
    const body = { cron: '0 18 1 1 *', timezone: 'Asia/Tokyo', overlap: 'skip', spawn: { task: 'Old', label: 'Kept' } };
    const before = await offshoot.ok(offshoot.send('PUT', path, body));
    await press(await visit(key, { view: 'schedules' }), 'New schedule');
    await submit('Save', { Name: 'digest', Task: 'Other', 'Cron expression': '* * * * *' });
    await shows(dialog(), 'already');
    await press(page, 'Cancel');
    await press(page, 'Edit');
    await submit('Save', { Task: 'New' });
    await shows(page.getByRole('article', { name: 'digest' }), /active.*New.*Asia\/Tokyo.*Next run/);
    expect(await offshoot.get(path)).toEqual({ ...before, spawn: { task: 'New', label: 'Kept' } });
  });

  test('a paused schedule whose one time has passed can be edited, and not resumed', async () => {
    const key = await session();
    const body = { at: '2099-01-31T09:00:00', spawn: { task: 'Once' } };
    const set = await offshoot.ok(offshoot.send('PUT', `/v1/sessions/${key}/schedules/once`, body));
    const schedules = [{ ...set, status: 'paused', nextRunAt: null, pausedReason: 'It was refused' }];
    await page.route(/\/schedules$/, (route) => route.fulfill({ json: { schedules } }));
    onTestFinished(() => page.unroute(/\/schedules$/));
    const card = (await visit(key, { view: 'schedules' })).getByRole('article', { name: 'once' });
    await shows(card, 'It was refused');
    expect(await card.getByRole('button').allInnerTexts()).toEqual(['Edit', 'Remove']);
  });

  test('a file that the agent attached, with its reply in the chat', async () => {
    const steps = [tool('write', { path: 'plan.md', content: 'A plan' }), tool('attach_file', { path: 'plan.md' })];
    scripts.planner = ({ step }) => steps[step] ?? { text: 'Here it is.' };
    const key = await session({ kind: 'hosted' });
    await offshoot.say(key, '@planner');
    await shows((await visit(key, { view: 'chat' })).locator('.message.agent'), /Here it is\..*plan\.md/s);
  });

  test('a tenant, its key, and its usage as charts', async () => {
    const untouched = { channels: [], legalHold: true, maxConcurrent: 2, weight: 0.5 };
    await offshoot.ok(offshoot.send('PUT', '/v1/admin/tenants/shop', untouched));
    await open('tenants');
    const card = page.getByRole('article', { name: 'shop' });
    await press(card, 'Edit');
    await submit('Save', { 'Budget in dollars': '12.5' });
    await shows(card, '$12.50 a month');
    expect(await card.textContent()).toMatch(/Sub-agents2 at once.*Weight0\.5/);
    const budget = { costUsd: 12.5, period: 'month' };
    expect(await offshoot.get('/v1/admin/tenants/shop')).toEqual({ name: 'shop', budget, ...untouched });

    await press(await open('keys'), 'Issue a key');
    await submit('Issue', { Name: 'till', Tenant: 'shop' });
    const shop = restClient(offshoot.url, await page.getByLabel('Secret').inputValue());
    await press(page, 'Done');
    const key = await shop.session({ metadata: { customer: 'c-7' } });
    for (const task of ['One', 'Two']) await shop.ended((await shop.spawn(key, task)).runId);

    await open('usage?tenant=shop&days=7');
    await shows(page.getByRole('region', { name: 'Totals' }), /\$0\.2400.*220/);
    await shows(page.getByRole('list', { name: 'Cost by model' }), /scripted\/small.*220 tokens.*\$0\.2400/);
    const chart = page.getByRole('slider', { name: 'Day' });
    await chart.press('Home');
    expect(await chart.getAttribute('aria-valuetext')).toContain(', 0 tokens');
    expect(await chart.locator('> div').count()).toBe(7);
    await page.getByLabel('Group by').selectOption('Metadata');
    await page.getByLabel('Metadata key').fill('customer');
    await shows(page.getByRole('list', { name: 'Cost by metadata.customer' }), 'c-7');
    await page.waitForURL(/by=metadata\.customer/);
  });

  test('erasure, of a closed session and not of the one that has its name now', async () => {
    const key = await session({ name: 'twice' });
    await offshoot.ok(offshoot.post(`/v1/sessions/${key}/close`));
    await session({ name: 'twice' });
    await page.goto(`${cable.url}/#/usage?sessions=twice&closed=true`);
    await page.getByRole('link', { name: /^twice.*closed/ }).click();
    await page.getByRole('link', { name: 'Settings' }).click();
    await press(page, 'Erase this session');
    await submit('Erase', { 'Type its name to confirm': 'other' });
    await shows(dialog(), 'Type twice to confirm');
    await submit('Erase', { 'Type its name to confirm': 'twice' });
    await shows(page.getByRole('main'), /was erased.*Its words have left the database/);
    expect((await offshoot.get('/v1/sessions?search=twice&includeArchived=true')).sessions).toMatchObject([
      { closedAt: null },
    ]);
  });

  test('a harness’s work in its order, with its answer once and its thinking apart', async () => {
    const key = await session();
    const { runId } = await offshoot.spawn(key, '@work', { runtime: 'acp', agentId: 'scripted' });
    await offshoot.ended(runId);
    const transcript = (await visit(key, { runId })).getByRole('group', { name: 'Transcript' });
    await shows(transcript, /contents.*completed at/s);
    const shown = (await transcript.innerText()).match(/Thinking|Let me think|I will read it|Harness done|Prompt/g);
    expect(shown).toEqual(['Thinking', 'I will read it', 'Harness done']);
  });
}
