import { S3, type CompletedPart } from '@aws-sdk/client-s3';
import type { S3Config } from '#config/schema/files';
import { Refusal } from '#domain/refusal';
import type { Bytes, ByteStore } from './byteStore.js';
import { inParts } from './inParts.js';

/** The least that S3 allows. With its 10,000 parts, that makes 48 GiB. */
const PART_BYTES = 5 * 2 ** 20;

function unavailable(cause: unknown): never {
  const { name, code = name } = cause as NodeJS.ErrnoException;
  throw Object.assign(new Refusal('unavailable', `the file store (files.s3) failed with ${code}`), { cause });
}

export class S3Store implements ByteStore {
  private readonly client: S3;

  constructor(
    private readonly config: S3Config,
    { maxAttempts, silenceMs = 60_000 }: { maxAttempts?: number; silenceMs?: number } = {},
  ) {
    const {
      endpoint,
      region = endpoint && 'us-east-1',
      forcePathStyle = !!endpoint,
      accessKeyId,
      secretAccessKey,
    } = config;
    // It warns, in lines that are not JSON, that its later releases drop Node 20. Its version is pinned for that reason.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    this.client = new S3({
      endpoint,
      region,
      forcePathStyle,
      ...(accessKeyId && secretAccessKey && { credentials: { accessKeyId, secretAccessKey } }),
      // Not every compatible store knows Amazon's newer checksums, and each read is checked against its own hash.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      maxAttempts,
      requestHandler: {
        connectionTimeout: 10_000,
        socketTimeout: silenceMs,
        httpAgent: { maxSockets: Infinity },
        httpsAgent: { maxSockets: Infinity },
      },
    });
  }

  /** The SDK's own uploader allocates every part anew, which costs a pod several times the memory. */
  async write(location: string, bytes: Bytes): Promise<void> {
    const { client } = this;
    const object = this.objectAt(location);
    const Parts: CompletedPart[] = [];
    let UploadId: string | undefined;
    let whole: Buffer = Buffer.alloc(0);
    for await (const Body of inParts(bytes, PART_BYTES)) {
      if (!UploadId && Body.length < PART_BYTES) {
        whole = Body;
        break;
      }
      UploadId ??= (await client.createMultipartUpload(object).catch(unavailable)).UploadId;
      const PartNumber = Parts.length + 1;
      const { ETag } = await client.uploadPart({ ...object, UploadId, PartNumber, Body }).catch(unavailable);
      Parts.push({ PartNumber, ETag });
    }
    if (!UploadId) await client.putObject({ ...object, Body: whole }).catch(unavailable);
    else await client.completeMultipartUpload({ ...object, UploadId, MultipartUpload: { Parts } }).catch(unavailable);
  }

  async *read(location: string): AsyncGenerator<Buffer> {
    const { Body } = await this.client.getObject(this.objectAt(location)).catch(unavailable);
    yield* Body as AsyncIterable<Buffer>;
  }

  async delete(location: string): Promise<void> {
    const object = this.objectAt(location);
    await this.client.deleteObject(object);
    const { Uploads = [] } = await this.client.listMultipartUploads({ Bucket: object.Bucket, Prefix: object.Key });
    for (const { UploadId } of Uploads) await this.client.abortMultipartUpload({ ...object, UploadId });
  }

  private objectAt(location: string): { Bucket: string; Key: string } {
    return { Bucket: this.config.bucket, Key: this.config.prefix + location };
  }
}
