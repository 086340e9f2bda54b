import { z } from 'zod';
import { Failure, parseJson } from '../failure.js';

export const optionalText = z.string().nullish();
export const optionalCount = z.int().nonnegative().nullish();

export function parseFrame<Frame>(schema: z.ZodType<Frame>, data: string): Frame {
  const frame = schema.safeParse(parseJson(data));
  if (!frame.success) throw new Failure('unavailable', `unreadable frame in the stream: ${data}`);
  return frame.data;
}
