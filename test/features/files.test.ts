import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request, type ClientRequest } from 'node:http';
import { join } from 'node:path';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeImage } from '#test/images';
import { makePdf, SCANNED_PAGE, textPage } from '#test/makePdf';
import { forever, gate, tool, type Answer, type ModelCall } from '#test/model';
import { startOffshoot, type Offshoot } from '#test/offshoot';
import type { Json } from '#test/rest';
import { until } from '#test/until';

const MAX_BYTES = 6 * 2 ** 20;
const OTHER_TENANT = { authorization: 'Bearer other-tenant-key-0123456789' };
const scripts: Record<string, Answer> = {};
let app: Offshoot;

beforeAll(async () => {
  app = await startOffshoot({
    workers: 1,
    answer: (call) => scripts[call.who]?.(call) ?? { text: 'done' },
    subagents: { maxSpawnDepth: 2 },
    config: {
      files: { maxBytes: MAX_BYTES },
      models: {
        providers: {
          scripted: { models: [{ id: 'small' }, { id: 'sighted', input: ['text', 'image'], contextWindow: 200_000 }] },
        },
      },
      agents: {
        list: [
          { id: 'main', subagents: { allowAgents: ['*'] } },
          { id: 'mixed', subagents: { model: { primary: 'scripted/sighted', fallbacks: ['scripted/small'] } } },
        ],
      },
      tools: { exec: { unsandboxed: true } },
      auth: { keys: [{ key: 'other-tenant-key-0123456789', name: 'other', tenant: 'other' }] },
    },
  });
});
afterAll(() => app.close());

const pathsIn = (text: string): string[] =>
  [...text.matchAll(/^- ("attachments\/.*") \(/gm)].map(([, path]) => JSON.parse(path!) as string);
const idOf = async (name: string, content: string | Buffer): Promise<string> =>
  (await app.upload(name, content)).fileId;
const count = async (table: string): Promise<number> => (await app.sql(`SELECT count(*)::int FROM ${table}`))[0].count;
const runOf = async (task: string, options?: object): Promise<Json> =>
  app.ended((await app.spawn(await app.session({ name: randomUUID() }), task, options)).runId);

/** Reads the last attachment that it was told of, and answers with its content. */
const readsAttachment = ({ all, body, toolResults }: ModelCall) =>
  body.messages.at(-1)?.role === 'tool' ? { text: toolResults.at(-1) } : tool('read', { path: pathsIn(all).at(-1) });

function startUpload(headers: Record<string, number> = {}): {
  upload: ClientRequest;
  status: Promise<number | undefined>;
} {
  const upload = request(`${app.url}/v1/files?name=big`, {
    method: 'POST',
    headers: { authorization: `Bearer ${app.key}`, ...headers },
  });
  const status = new Promise<number | undefined>((resolve) =>
    upload.on('response', (response) => resolve(response.resume().statusCode)).on('error', () => resolve(undefined)),
  );
  upload.flushHeaders();
  return { upload, status };
}

describe('the routes', () => {
  test.each([0, 1, 256 * 1024, 700_001])('%i bytes come back as they went in', async (size) => {
    const bytes = randomBytes(size);
    const file = await app.upload('отчёт 報告.pdf', bytes);
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    expect(file).toEqual({ fileId: file.fileId, name: 'отчёт 報告.pdf', size, sha256, mediaType: 'application/pdf' });
    expect(await app.get(`/v1/files/${file.fileId}`)).toEqual(file);
    expect((await app.download(file.fileId)).equals(bytes)).toBe(true);
  });

  test('a download is an attachment, whatever its type and name', async () => {
    const name = encodeURIComponent('é"\r\nx: y.html');
    const { fileId } = await app.ok(
      app.post(`/v1/files?name=${name}`, '<script>', { 'content-type': 'Text/HTML; charset=utf-8' }),
    );
    const { headers } = await app.send('GET', `/v1/files/${fileId}/content`);
    expect(Object.fromEntries(headers)).toMatchObject({
      'content-type': 'text/html',
      'content-length': '8',
      'content-disposition': expect.stringMatching(/^attachment;.*filename\*=UTF-8''%C3%A9%22%0D%0Ax/),
      'x-content-type-options': 'nosniff',
    });
  });

  test('another tenant can neither read, delete nor attach a file', async () => {
    const fileId = await idOf('a.txt', 'ours');
    const { sessionKey } = await app.ok(app.post('/v1/sessions', { kind: 'external' }, OTHER_TENANT));
    const answers = await Promise.all([
      app.send('GET', `/v1/files/${fileId}`, undefined, OTHER_TENANT),
      app.send('GET', `/v1/files/${fileId}/content`, undefined, OTHER_TENANT),
      app.send('DELETE', `/v1/files/${fileId}`, undefined, OTHER_TENANT),
      app.post(`/v1/sessions/${sessionKey}/spawn`, { task: 'x', attachments: [fileId] }, OTHER_TENANT),
      app.post(`/v1/sessions/${sessionKey}/spawn`, { task: 'x', attachments: ['../a.txt'] }, OTHER_TENANT),
    ]);
    expect(answers.map(({ body }) => body.code)).toEqual(Array(5).fill('not_found'));
  });

  test('bytes are stored once, and go with the last id unless a tree refers to them', async () => {
    const before = await count('blob_chunks');
    const [first, second, attached] = await Promise.all([
      idOf('a', 'twins'),
      idOf('b', 'twins'),
      idOf('c', 'in a tree'),
    ]);
    await runOf('look', { attachments: [attached] });
    expect(await count('blob_chunks')).toBe(before + 2);
    await app.ok(app.send('DELETE', `/v1/files/${first}`));
    expect(String(await app.download(second))).toBe('twins');
    for (const id of [second, attached]) await app.ok(app.send('DELETE', `/v1/files/${id}`));
    expect((await app.send('GET', `/v1/files/${attached}`)).status).toBe(404);
    expect(await count('blob_chunks')).toBe(before + 1);
  });

  test('an Idempotency-Key gives one id, for one file', async () => {
    const send = (content: string) => app.post('/v1/files?name=a', content, { 'idempotency-key': 'k' });
    expect(await app.ok(send('one'))).toEqual(await app.ok(send('one')));
    expect((await send('two')).body.code).toBe('idempotency_conflict');
  });

  test('a form, and a missing name, are refused', async () => {
    const form = await app.post('/v1/files?name=a', '--x', { 'content-type': 'multipart/form-data; boundary=x' });
    expect(form.body.detail).toMatch(/--data-binary/);
    expect((await app.post('/v1/files', 'x')).body.detail).toMatch(/name/);
  });

  test('an upload that is too large or breaks off leaves nothing', async () => {
    const before = await count('blob_chunks');
    expect(await startUpload({ 'content-length': MAX_BYTES + 1 }).status).toBe(413);

    const endless = startUpload();
    endless.upload.write(Buffer.alloc(MAX_BYTES + 1));
    expect(await endless.status).toBe(413);

    const { upload } = startUpload();
    upload.write(randomBytes(2 ** 20));
    await until('some chunks', async () => (await count('blob_chunks')) > before);
    upload.destroy();
    await until('no record of it', async () => (await count('unowned_bytes')) === 0);
    expect(await count('blob_chunks')).toBe(before);
  });

  test('the sweeper deletes what a dead pod was uploading', async () => {
    const location = randomUUID();
    await app.sql(`INSERT INTO blob_chunks VALUES ($1, 0, 'half')`, [location]);
    await app.sql(`INSERT INTO unowned_bytes VALUES ($1, 'postgres', now())`, [location]);
    await until('the sweep', async () => (await count('unowned_bytes')) === 0);
    expect(await app.sql('SELECT FROM blob_chunks WHERE location = $1', [location])).toEqual([]);
  });

  test('damaged bytes are never served as whole', async () => {
    const fileId = await idOf('a', 'to be damaged');
    await app.sql(`UPDATE blob_chunks SET bytes = 'to be dAmaged' WHERE bytes = 'to be damaged'`);
    await expect(app.download(fileId)).rejects.toThrow(/500/);
  });

  test('a download that breaks off on the way has its cause in the log', async () => {
    const { fileId, sha256 } = await app.upload('a', randomBytes(700_000));
    const lastChunk = 'start = 512 * 1024 AND location = (SELECT location FROM blobs WHERE sha256 = $1)';
    await app.sql(`DELETE FROM blob_chunks WHERE ${lastChunk}`, [sha256]);
    await expect(app.download(fileId)).rejects.toThrow('terminated');
    await until('the cause in the log', () => app.api.output.includes(`${sha256} are damaged`));
  });
});

describe('images', () => {
  const model = 'scripted/sighted';
  const imagesIn = ({ body }: ModelCall): Buffer[] =>
    [...JSON.stringify(body).matchAll(/data:image\/\w+;base64,([^"]+)/g)].map(([, data]) =>
      Buffer.from(data!, 'base64'),
    );
  const requestOf = (runId: string, step: number) => app.get(`/v1/runs/${runId}/steps/${step}/request`);

  test('come from attachments, read and scans, as notes to other models, and every request rebuilds', async () => {
    const png = await makeImage(30, 20).png().toBuffer();
    writeFileSync(join(app.workspace, 'wide.png'), await makeImage(4000, 400, 'blue').png().toBuffer());
    writeFileSync(join(app.workspace, 'cut.png'), png.subarray(0, 50));
    writeFileSync(join(app.workspace, 'scan.pdf'), makePdf(textPage(['Cover']), SCANNED_PAGE));
    const reads = ['wide.png', 'cut.png', 'scan.pdf'].map((path) => tool('read', { path }));
    const attachments = [await idOf('red.png', png)];
    for (const who of ['sees', 'blind']) {
      scripts[who] = ({ step }) => reads[step] ?? { text: 'done' };
      const { runId } = await runOf(`@${who}`, { attachments, ...(who === 'sees' && { model }) });
      for (const [index, { body }] of app.callsBy(who).entries())
        expect(await requestOf(runId, index + 1)).toEqual(body);
    }

    const [seen, unseen] = [app.callsBy('sees').at(-1)!, app.callsBy('blind').at(-1)!];
    const [attached, wide, scan, ...more] = imagesIn(seen);
    expect([attached, more]).toEqual([png, []]);
    expect(await sharp(wide).metadata()).toMatchObject({ width: 1568, height: 157 });
    expect((await sharp(scan).stats()).channels[0]!.mean).toBeCloseTo(132, -1);
    expect(seen.toolResults[1]).toMatch(/"cut.png" is not shown: it cannot be decoded/);
    expect(imagesIn(unseen)).toEqual([]);
    expect(unseen.all).toMatch(/"red.png" is not shown.*"wide.png" is not shown.*This page has no text/s);
    expect(await app.sql(`SELECT seq FROM events WHERE data::text LIKE $1`, [`%${png.toString('base64')}%`])).toEqual(
      [],
    );
  });

  test('a fallback that cannot see gets a note', async () => {
    scripts.fallback = (call) => (call.model === 'sighted' ? { status: 404 } : { text: 'done' });
    const attachments = [await idOf('a.png', await makeImage(9, 9).png().toBuffer())];
    const { runId } = await runOf('@fallback', { agentId: 'mixed', attachments });
    const calls = app.callsBy('fallback');
    expect(calls.map((call) => imagesIn(call).length)).toEqual([1, 0]);
    expect(await requestOf(runId, 1)).toEqual(calls[1]!.body);
  });
});

test('an export can hold its files, and verifying it checks them', async () => {
  const attachments = [
    await idOf('a.bin', randomBytes(300_000)),
    await idOf('empty', ''),
    await idOf('a.webp', await makeImage(9, 9).webp().toBuffer()),
  ];
  const { requesterKey } = await runOf('look', { attachments });
  const exported = async (query = '') =>
    (await app.send('GET', `/v1/audit/export?sessionKey=${requesterKey}${query}`)).raw;
  const verify = (text: string) => {
    writeFileSync(join(app.folder, 'export.jsonl'), text);
    return app.cli('audit', 'verify', '--file', 'export.jsonl');
  };
  const whole = await exported('&files=true');
  expect(await exported()).not.toContain('"base64"');
  expect((await app.cli('audit', 'export', '--session', requesterKey, '--files')).stdout).toBe(whole);
  expect((await verify(whole)).stdout).toMatch(/^Intact: \d+ events and 4 files/);
  expect((await verify(whole.replace('"base64":"', '"base64":"AAAA'))).stderr).toMatch(/does not match its hash/);
  expect((await verify(whole.replace(/^.*"start":196608.*\n/m, ''))).stderr).toMatch(/missing from the export/);
});

test('an export holds a file that only a message to a person has', async () => {
  const steps = [
    tool('write', { path: 'sent.txt', content: 'for a person' }),
    tool('message', { message: 'Here', attachments: ['sent.txt'] }),
  ];
  scripts.sender = ({ step }) => steps[step] ?? { text: 'NO_REPLY' };
  const key = await app.session({ name: 'sender', kind: 'hosted' });
  await app.ended((await app.say(key, '@sender')).runId);
  const { raw } = await app.send('GET', `/v1/audit/export?sessionKey=${key}&files=true`);
  expect(raw).toContain(`"base64":"${btoa('for a person')}"`);
});

test('the command line attaches a file, and downloads without replacing one', async () => {
  scripts.echo = ({ step, all }) => (step === 0 ? tool('attach_file', { path: pathsIn(all)[0] }) : { text: 'done' });
  writeFileSync(join(app.folder, 'in.txt'), 'there and back');
  const { runId, files } = JSON.parse((await app.cli('run', '@echo', '--attach', 'in.txt', '--json')).stdout);
  expect((await app.cli('download', runId)).stdout).toBe('2-in.txt\n');
  expect(readFileSync(join(app.folder, '2-in.txt'), 'utf8')).toBe('there and back');
  expect((await app.cli('download', files[0].fileId, '-o', '-')).stdout).toBe('there and back');
  expect((await app.cli('run', 'x', '--attach', 'absent')).stderr).toMatch(/Cannot read absent/);
  expect((await app.cli('download', runId, '-o', 'absent/x')).stderr).toMatch(/Cannot write absent\/x: no such file/);
});

describe('attachments', () => {
  test('an id is the same in upper case', async () => {
    const fileId = await idOf('once.txt', 'once');
    await runOf('@upper', { attachments: [fileId.toUpperCase(), fileId] });
    expect(pathsIn(app.callsBy('upper')[0]!.lastUser)).toEqual([expect.stringMatching(/once\.txt$/)]);
  });

  test('no name leaves its folder or replaces another file', async () => {
    const names = ['same', 'same', '../../up', '/etc/x', '..', '.git', 'a\nb', `${'語'.repeat(200)}.txt`];
    await runOf('@names', { attachments: await Promise.all(names.map((name, index) => idOf(name, `#${index}`))) });
    const paths = pathsIn(app.callsBy('names')[0]!.lastUser);
    expect(paths.map((path) => path.split('/').slice(2).join('/'))).toEqual([
      'same',
      'same',
      '.._.._up',
      '_etc_x',
      '_..',
      '_.git',
      'a_b',
      `${'語'.repeat(83)}.txt`,
    ]);
    expect(paths.map((path) => readFileSync(join(app.workspace, path), 'utf8'))).toEqual(
      names.map((_, index) => `#${index}`),
    );
  });

  test('belong to their own tree alone, when an earlier one had its name', async () => {
    const key = await app.session({ name: 'reused' });
    await app.ended((await app.spawn(key, 'One')).runId);
    await app.ok(app.post(`/v1/sessions/${key}/close`));
    await app.session({ name: 'reused' });
    const { fileId, sha256 } = await app.upload('private.txt', 'for the second tree');
    await app.ended((await app.spawn(key, 'Two', { attachments: [fileId] })).runId);

    const { sessionId } = await app.get(`/v1/sessions/${key}`);
    expect(await app.sql('SELECT tree_id FROM tree_blobs WHERE sha256 = $1', [sha256])).toEqual([
      { tree_id: sessionId },
    ]);
  });

  test('a batch, a follow-up and a message take them', async () => {
    scripts.reader = readsAttachment;
    const [shared, own, later] = await Promise.all(['shared', 'own', 'later'].map((text) => idOf('a.txt', text)));
    const key = await app.session({ name: 'batch' });
    const batch = { attachments: [shared], tasks: [{ goal: '@reader' }, { goal: '@reader', attachments: [own] }] };
    const { results } = await app.ok(app.post(`/v1/sessions/${key}/delegate?wait=60`, batch));
    expect(results.map((run: Json) => run.result)).toEqual(['shared', 'own']);

    for (const to of [results[0].sessionKey, await app.session({ kind: 'hosted', name: 'chat' })]) {
      const { runId } = await app.ok(
        app.post(`/v1/sessions/${to}/messages`, { text: '@reader', attachments: [later] }),
      );
      expect((await app.ended(runId)).result).toBe('later');
    }
  });

  test('a steer takes them, and a retry gets those of a steer that was missed', async () => {
    for (const who of ['steered', 'missed']) {
      const thinking = gate();
      scripts[who] = async (call) => {
        if (call.nth > 0) return readsAttachment(call);
        await thinking.pass();
        return who === 'steered' ? { text: 'first' } : { status: 400 };
      };
      const key = await app.session({ name: who });
      const { runId } = await app.spawn(key, `@${who}`);
      await thinking.reached();
      await app.ok(app.control(key, runId, 'steer', { message: 'see', attachments: [await idOf('s.txt', who)] }));
      thinking.open();
      let run = await app.ended(runId);
      if (who === 'missed') run = await app.ended((await app.ok(app.post(`/v1/runs/${runId}/retry`))).runId);
      expect(run.result).toBe(who);
    }
  });

  test('a fork gets them again, from before and after the first step', async () => {
    scripts.forked = readsAttachment;
    const fileId = await idOf('f.txt', 'kept');
    const { runId, requesterKey } = await runOf('@forked', { attachments: [fileId] });
    await app.ok(app.send('DELETE', `/v1/files/${fileId}`));
    for (const type of ['run.spawned', 'step.started']) {
      rmSync(join(app.workspace, 'attachments'), { recursive: true });
      const { seq } = (await app.events(requesterKey)).find((event) => event.type === type);
      const fork = await app.ok(app.post(`/v1/runs/${runId}/fork`, { atSeq: seq }));
      expect((await app.ended(fork.runId)).result).toBe('kept');
    }
  });

  test('a parent passes files on, by path and by id', async () => {
    const fileId = await idOf('given.txt', 'by id');
    scripts.reader = readsAttachment;
    scripts.parent = ({ step }) =>
      [
        tool('write', { path: 'notes.txt', content: 'by path' }),
        tool('sessions_spawn', { task: 'x', attachments: ['../outside'] }),
        tool('delegate_task', {
          tasks: ['notes.txt', fileId].map((file) => ({ goal: '@reader', attachments: [file] })),
        }),
      ][step] ?? { text: 'done' };
    await runOf('@parent');
    const [, refused, results] = app.callsBy('parent').at(-1)!.toolResults;
    expect(refused).toMatch(/outside your working folder/);
    expect(JSON.parse(results!).results.map((each: Json) => each.summary)).toEqual(['by path', 'by id']);
  });

  test('attach_file stores a file, which is announced and outlives the folder', async () => {
    scripts.maker = ({ step }) =>
      [
        tool('exec', { command: `mkdir out; seq 700000 > out/résumé.csv; head -c ${MAX_BYTES + 1} /dev/zero > huge` }),
        ...['out/résumé.csv', 'huge', 'out'].map((path) => tool('attach_file', { path })),
      ][step] ?? { text: 'done' };
    const { files, requesterKey } = await runOf('@maker');
    const made = readFileSync(join(app.workspace, 'out/résumé.csv'));
    rmSync(join(app.workspace, 'out'), { recursive: true });

    expect(files).toMatchObject([{ name: 'résumé.csv', size: made.length, mediaType: 'text/csv' }]);
    expect((await app.download(files[0].fileId)).equals(made)).toBe(true);
    expect(app.callsBy('maker').at(-1)!.toolResults.slice(2)).toEqual([
      expect.stringMatching(/files.maxBytes/),
      expect.stringMatching(/is a folder/),
    ]);
    const [announcement] = await app.inbox(requesterKey, 1);
    expect(announcement.text).toContain(files[0].fileId);
    expect(announcement.results[0].files).toEqual(files);
  });

  test('a worker that takes over puts them there again', async () => {
    scripts.takeover = (call) => (call.nth === 0 ? forever() : readsAttachment(call));
    const { runId } = await app.spawn(await app.session(), '@takeover', {
      attachments: [await idOf('t.txt', 'again')],
    });
    await until('its first call', () => app.callsBy('takeover').length);
    await app.workers[0]!.stop();
    rmSync(app.workspace, { recursive: true });
    await app.addWorker();
    expect(await app.ended(runId)).toMatchObject({ status: 'completed', result: 'again' });
    expect(await app.cli('projections', 'check')).toMatchObject({ code: 0 });
  });
});
