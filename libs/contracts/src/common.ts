import { z } from 'zod';

export const MAX_BODY_BYTES = 1024 * 1024;
export const MAX_BODY_DEPTH = 64;
export const MAX_IDEMPOTENCY_KEY_CHARS = 255;

export const instant = z.iso.datetime({
  offset: true,
  error: 'must be a time with seconds and a zone, such as 2030-01-31T12:00:00Z',
});
export const id = z.guid().toLowerCase();
export const words = z.string().regex(/\S/, 'must not be empty');
export const jsonObject = z.record(z.string(), z.unknown());

export const metadata = z
  .record(z.string().min(1).max(64), z.string().max(512))
  .refine((pairs) => Object.keys(pairs).length <= 32, 'must have at most 32 pairs')
  .describe('String pairs, inherited by descendants, echoed on runs and filterable.');

/** Query values arrive as text. */
export const count = (min: number, max: number): z.ZodCoercedNumber<number> =>
  z.coerce.number<number>().int().min(min).max(max);
export const flag = z.union([z.boolean(), z.stringbool()]);
export const seq = count(0, 2 ** 31 - 1);

export const wait = z.coerce
  .number<number>()
  .min(0)
  .max(60)
  .default(0)
  .describe('Seconds to wait for something to answer with.');

export const limit = count(1, 1000).default(100);

export const feedQuery = z.strictObject({ after: seq.default(0).describe('A `seq`.'), limit, wait });
export type FeedQuery = z.output<typeof feedQuery>;
export const feedPage = { nextAfter: z.int(), hasMore: z.boolean() };

export const listQuery = { limit, cursor: z.string().max(500).optional() };
export const listPage = { nextCursor: z.string().nullable() };

export const noFields = z.strictObject({});

export const waitQuery = z.strictObject({ wait });
