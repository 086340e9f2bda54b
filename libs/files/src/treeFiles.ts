import { randomBytes, randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { validate as isUuid } from 'uuid';
import { Database, type Queryable } from '#database/database';
import { attachmentPath, type Attachment } from '#domain/files/attachments';
import type { StoredFile, StoredImage } from '#domain/files/file';
import { imageTypeOf } from '#domain/files/imageType';
import { Erased, notFound } from '#domain/refusal';
import { isErased } from '#read-models/queries/lookups';
import { Blobs } from './blobs.js';
import { insertFile, SELECT_FILES } from './fileService.js';
import { fitImage, MAX_IMAGE_BYTES } from './fitImage.js';
import { mediaTypeOf } from './mediaType.js';
import type { Bytes } from './stores/byteStore.js';

export interface TreeRef {
  tenant: string;
  treeId: string;
}

type FileIds = readonly string[] | undefined;

const distinctIds = (ids: FileIds): string[] => [...new Set(ids?.map((id) => id.toLowerCase()))];

const MAX_IMAGE_FILE_BYTES = 32 * 2 ** 20;

async function refer(db: Queryable, { tenant, treeId }: TreeRef, hashes: readonly string[]): Promise<void> {
  // `release` waits for this lock, so it sees every reference that passed the check.
  await db.query('SELECT pg_advisory_xact_lock_shared(hashtextextended($1, 0))', [treeId]);
  if ((await db.query(`SELECT WHERE ${isErased('$1')}`, [treeId])).length > 0) throw new Erased('tree', treeId);
  await db.query(
    `INSERT INTO tree_blobs (tree_id, tenant, sha256) SELECT $1, $2, unnest($3::text[]) ON CONFLICT DO NOTHING`,
    [treeId, tenant, hashes.toSorted()],
  );
}

/** The files that a tree is given and makes. Each is recorded as the tree's before an event names its hash. */
@Injectable()
export class TreeFiles {
  constructor(
    private readonly db: Database,
    private readonly blobs: Blobs,
  ) {}

  /** The attachments of one message, or `undefined` for none. */
  async attach(tree: TreeRef, fileIds: FileIds): Promise<Attachment[] | undefined> {
    return (await this.attachToEach(tree, [fileIds]))[0];
  }

  /** For the tasks of a batch, which share one copy of each file. */
  async attachToEach(tree: TreeRef, lists: readonly FileIds[]): Promise<(Attachment[] | undefined)[]> {
    const distinctLists = [...new Set(lists)];
    const found = new Map<string, Attachment>();
    for (const file of await this.referTo(tree, [...new Set(distinctLists.flatMap(distinctIds))])) {
      const path = attachmentPath(randomBytes(5).toString('hex'), file.name);
      const image = await this.imageOf(tree, file);
      found.set(file.fileId, { ...file, path, ...(image && { image }) });
    }
    const attachmentOf = (fileId: string): Attachment => {
      const attachment = found.get(fileId);
      if (!attachment) throw notFound('file', fileId);
      return attachment;
    };
    return lists.map((ids) => (ids?.length ? distinctIds(ids).map(attachmentOf) : undefined));
  }

  /** Stores a file that a run made. Its id lasts as long as the tree. */
  save(tree: TreeRef, name: string, bytes: Bytes): Promise<StoredFile> {
    return this.blobs.write(tree.tenant, bytes, async (db, content) => {
      await refer(db, tree, [content.sha256]);
      const file = { fileId: randomUUID(), name, ...content, mediaType: mediaTypeOf(name) };
      return insertFile(db, tree.tenant, file, tree.treeId);
    });
  }

  /** Stores an image in the form in which models get it. */
  async saveImage(tree: TreeRef, name: string, original: Buffer): Promise<StoredImage | { problem: string }> {
    const fitted = await fitImage(original);
    if ('problem' in fitted) return fitted;
    const { bytes, ...facts } = fitted;
    return this.blobs.write(tree.tenant, [bytes], async (db, content) => {
      await refer(db, tree, [content.sha256]);
      return { name, ...content, ...facts };
    });
  }

  /** Images in tool results have no file id. Other bytes are not served by hash, since their id may have been removed. */
  async readImage({ tenant, treeId }: TreeRef, sha256: string): Promise<{ mediaType: string; bytes: Buffer }> {
    const [known] = await this.db.query<{ size: string }>(
      'SELECT size FROM tree_blobs JOIN blobs USING (tenant, sha256) WHERE tree_id = $1 AND sha256 = $2 AND size <= $3',
      [treeId, sha256, MAX_IMAGE_BYTES],
    );
    const bytes = known && (await buffer((await this.blobs.open(tenant, sha256)).bytes));
    const mediaType = bytes && imageTypeOf(bytes);
    if (!bytes || !mediaType) throw notFound('image', sha256);
    return { mediaType, bytes };
  }

  /** For a tree that is erased: removes the ids of the files that it made, and all bytes that nothing else refers to. */
  async release({ tenant, treeId }: TreeRef): Promise<void> {
    await this.db.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [treeId]);
    await this.blobs.release(tenant, async (db) => {
      await db.query('DELETE FROM files WHERE tree_id = $1 AND tenant = $2', [treeId, tenant]);
      return db.query('DELETE FROM tree_blobs WHERE tree_id = $1 AND tenant = $2 RETURNING sha256', [treeId, tenant]);
    });
  }

  private async imageOf(tree: TreeRef, { name, size, sha256, mediaType }: StoredFile): Promise<StoredImage | null> {
    if (!/^(image\/|application\/octet-stream)/.test(mediaType) || size > MAX_IMAGE_FILE_BYTES) return null;
    const chunks: Buffer[] = [];
    for await (const chunk of (await this.blobs.open(tree.tenant, sha256)).bytes) {
      if (chunks.push(chunk) === 1 && !imageTypeOf(chunk)) return null;
    }
    const image = await this.saveImage(tree, name, Buffer.concat(chunks));
    return 'problem' in image ? null : image;
  }

  private async referTo(tree: TreeRef, fileIds: readonly string[]): Promise<StoredFile[]> {
    if (fileIds.length === 0) return [];
    return this.db.transaction(async (db) => {
      const files = await db.query<StoredFile>(`${SELECT_FILES} FOR KEY SHARE OF b`, [
        tree.tenant,
        fileIds.filter((id) => isUuid(id)),
      ]);
      await refer(
        db,
        tree,
        files.map(({ sha256 }) => sha256),
      );
      return files;
    });
  }
}
