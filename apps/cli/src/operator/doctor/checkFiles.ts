import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { Config } from '#config/config';
import type { Finding } from './finding.js';

/** A pod starts without asking its bucket, so a wrong name or key would show only at the first file. */
export async function* checkFiles({ files: { s3 } }: Config): AsyncGenerator<Finding> {
  if (!s3) return;
  const { S3Store } = await import('#files/stores/s3Store');
  const store = new S3Store(s3, { maxAttempts: 1, silenceMs: 10_000 });
  const location = `doctor-${randomUUID()}`;
  await store.write(location, [Buffer.from('check')]);
  try {
    await buffer(store.read(location));
  } finally {
    await store.delete(location);
  }
  yield { is: 'ok', text: `an object was written, read and deleted in the bucket ${s3.bucket}` };
}
