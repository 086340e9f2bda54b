import { randomBytes, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Database } from '#database/database';
import { FileService } from '#files/fileService';
import { openBlobs } from '#files/openBlobs';
import type { Bytes } from '#files/stores/byteStore';
import { TreeFiles } from '#files/treeFiles';
import { freePort } from '#test/processes';
import { findProgram } from '#test/programs';
import { startSeaweed } from '#test/seaweed';
import { migratedDatabase } from '#test/store';

const MIB = 2 ** 20;
const tenant = 'acme';
const caller = { tenant, agents: null, actor: { type: 'key', id: 'test' }, idempotency: null } as const;
// Debian has no SeaweedFS, so CI may skip it too.
const hasSeaweed = findProgram('weed') !== undefined;
if (!hasSeaweed) console.warn('weed (SeaweedFS) is not on PATH: skipping the tests of the S3 store');

for (const store of ['postgres', 's3']) {
  describe.runIf(store === 'postgres' || hasSeaweed)(`the ${store} store`, () => {
    let s3: Awaited<ReturnType<typeof startSeaweed>> | undefined;
    let db: Database;
    let files: FileService;
    let trees: TreeFiles;

    const open = (config = s3?.config ?? null) =>
      openBlobs({ files: { maxBytes: 20 * MIB, s3: config } }, db, pino({ enabled: false }));
    const upload = async (bytes: Bytes) => (await files.upload(caller, { name: 'a', bytes })).fileId;
    const download = async (fileId: string) => buffer((await files.download(tenant, fileId)).bytes);

    /** Whole and half-written ones. */
    async function storedObjects(): Promise<number> {
      if (!s3) return (await db.query('SELECT DISTINCT location FROM blob_chunks')).length;
      const { Contents = [] } = await s3.client.listObjectsV2({ Bucket: 'files' });
      const { Uploads = [] } = await s3.client.listMultipartUploads({ Bucket: 'files' });
      return Contents.length + Uploads.length;
    }

    beforeAll(async () => {
      if (store === 's3') s3 = await startSeaweed();
      db = new Database(await migratedDatabase());
      files = new FileService(db, open());
      trees = new TreeFiles(db, open());
    });
    afterAll(() => Promise.all([s3?.stop(), db.close()]));

    test.each([0, 100, 5 * MIB, 11 * MIB])('keeps %i bytes until their id is deleted', async (size) => {
      const bytes = randomBytes(size);
      const fileId = await upload([bytes.subarray(0, 7), bytes.subarray(7)]);
      expect((await download(fileId)).equals(bytes)).toBe(true);
      await files.delete(tenant, fileId);
      expect(await storedObjects()).toBe(0);
    });

    test('keeps nothing of an upload that breaks', async () => {
      function* broken() {
        yield randomBytes(6 * MIB);
        throw new Error('cut');
      }
      await expect(upload(broken())).rejects.toThrow('cut');
      expect(await storedObjects()).toBe(0);
    });

    test('loses no file to a deletion of the same bytes at the same time', async () => {
      let fileId = await upload([Buffer.from('same')]);
      for (let round = 0; round < 20; round++) {
        [fileId] = await Promise.all([upload([Buffer.from('same')]), files.delete(tenant, fileId)]);
        expect(String(await download(fileId))).toBe('same');
      }
      await files.delete(tenant, fileId);
      expect(await storedObjects()).toBe(0);
    });

    test('releases a tree’s files, but for those that an id or another tree refers to', async () => {
      const [tree, other] = [
        { tenant, treeId: randomUUID() },
        { tenant, treeId: randomUUID() },
      ];
      const uploaded = await upload([Buffer.from('uploaded')]);
      await trees.attach(tree, [uploaded]);
      const made = await trees.save(tree, 'made', [Buffer.from('made')]);
      const shared = await trees.save(tree, 'shared', [Buffer.from('shared')]);
      await trees.attach(other, [shared.fileId]);

      await trees.release(tree);
      await expect(files.get(tenant, made.fileId)).rejects.toThrow(/no file/);
      expect(String(await download(uploaded))).toBe('uploaded');
      expect(String(await buffer((await open().open(tenant, shared.sha256)).bytes))).toBe('shared');
      await Promise.all([trees.release(other), files.delete(tenant, uploaded)]);
      expect(await storedObjects()).toBe(0);
    });

    test.runIf(store === 's3')('still reads what Postgres holds, and names a wrong key', async () => {
      const { fileId } = await new FileService(db, open(null)).upload(caller, {
        name: 'a',
        bytes: [Buffer.from('old')],
      });
      expect(String(await download(fileId))).toBe('old');
      const refused = new FileService(db, open({ ...s3!.config, secretAccessKey: 'wrong' }));
      await expect(refused.upload(caller, { name: 'a', bytes: [] })).rejects.toThrow(/files.s3.*SignatureDoesNotMatch/);
    });
  });
}

test('a store that is away is logged once, however many deletions fail', async () => {
  const db = new Database(await migratedDatabase());
  onTestFinished(() => db.close());
  const endpoint = `http://127.0.0.1:${await freePort()}`;
  const s3 = { bucket: 'files', prefix: '', endpoint, accessKeyId: 'key', secretAccessKey: 'secret' };
  const lines: string[] = [];
  const logger = pino({}, { write: (line) => lines.push(line) });
  const files = new FileService(db, openBlobs({ files: { maxBytes: MIB, s3 } }, db, logger));
  for (const name of ['a', 'b', 'c']) {
    await expect(files.upload(caller, { name, bytes: [] })).rejects.toThrow(/files.s3.*ECONNREFUSED/);
  }
  expect(lines).toEqual([expect.stringContaining('could not tidy the file store')]);
});
