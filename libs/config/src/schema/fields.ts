import { z } from 'zod';
import { isRecord } from '#domain/json';
import { thinkingLevel } from '#domain/model';
import { MAX_TIMER_MS } from '#domain/time';
import { isUnknownGroup, KNOWN_TOOL_NAMES } from '#domain/tools/toolNames';
import { didYouMean } from '../nearestName.js';
import { withUpstreamKeys } from './knownKeys.js';

type Read<T extends z.ZodType> = z.ZodType<z.output<T>>;

/** A section in which an unknown key gets a warning. `upstream` are OpenClaw's and Hermes's keys that go unused. */
export const openSection = <S extends z.ZodRawShape>(
  shape: S,
  upstream: readonly string[] = [],
): z.ZodObject<{ [K in keyof S]: z.ZodOptional<S[K]> }> => withUpstreamKeys(z.object(shape).partial(), upstream);

/** A section in which an unknown key stops the start. Only the `upstream` keys pass, and go unused. */
export const strictSection = <S extends z.ZodRawShape>(
  shape: S,
  upstream: readonly string[] = [],
): Read<z.ZodObject<{ [K in keyof S]: z.ZodOptional<S[K]> }>> =>
  filterEntries(
    (key) => key in shape || !upstream.includes(key),
    withUpstreamKeys(z.strictObject(shape).partial(), upstream),
  );

/** Reads some of an object's entries. The others are reported as unused. */
export const filterEntries = <T extends z.ZodType>(
  keep: (key: string, value: unknown) => boolean,
  schema: T,
): Read<T> =>
  z.preprocess(
    (value) => (isRecord(value) ? Object.fromEntries(Object.entries(value).filter((entry) => keep(...entry))) : value),
    schema,
  );

/** Reads a string first: `${VAR}` only gives strings, and YAML users write `yes` and `"8"`. */
export const fromText = <T extends z.ZodType>(read: (text: string) => unknown, schema: T): Read<T> =>
  z.preprocess((value) => (typeof value === 'string' ? read(value.trim()) : value), schema);

/** Hermes writes `''` for a key that is not set. */
export const orBlank = <T extends z.ZodType>(schema: T): Read<z.ZodOptional<T>> =>
  fromText((value) => (value === '' ? undefined : value), schema.optional());

/** `false` is what a YAML 1.1 writer makes of `off`. */
export const falseAsOff = <T extends z.ZodType>(schema: T): Read<T> =>
  z.preprocess((value) => (value === false ? 'off' : value), schema);

export const numeric = (schema: z.ZodType<number>): z.ZodType<number> =>
  fromText((value) => (/^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value), schema);

export const oneOf = <const T extends readonly string[]>(...options: T): z.ZodType<T[number]> =>
  fromText((value) => value.toLowerCase(), z.enum(options));

/** A single string stands for a list of one. */
export const listOf = <T extends z.ZodType>(item: T): Read<z.ZodArray<T>> => fromText((one) => [one], z.array(item));

export const flag = fromText((value) => z.stringbool().safeParse(value).data ?? value, z.boolean());
export const text = z.string().trim().min(1, 'must not be empty');
export const count = numeric(z.int().min(1));
export const amount = numeric(z.number().min(0));
export const port = numeric(z.int().min(0).max(65_535));
export const seconds = numeric(
  z
    .number()
    .positive()
    .max(Math.floor(MAX_TIMER_MS / 1000)),
);
export const milliseconds = count.transform((value) => Math.min(value, MAX_TIMER_MS));
export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });
export const secret = text.regex(/^[\x20-\x7e]*$/, 'must be printable ASCII');

/** YAML reads `8080` and `true` as what they look like, also where a program wants text. */
export const scalar = z.preprocess(
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
  z.string(),
);
export const textMap = z.record(z.string(), scalar);

/** Ids become folder names and parts of session keys. */
export const identifier = scalar.pipe(
  z
    .string()
    .regex(
      /^[A-Za-z0-9_][\w.-]{0,63}$/,
      'must be 1 to 64 letters, digits, "_", "-" or ".", not starting with "-" or "."',
    ),
);

export const toolNames = listOf(
  text
    .refine((name) => !/[\s,]/.test(name), 'must be one name: write several as a list')
    .refine((name) => !isUnknownGroup(name), {
      error: ({ input }) => `is not a tool group${didYouMean(String(input), KNOWN_TOOL_NAMES)}`,
    }),
);

const NEAREST_LEVEL = { none: 'off', adaptive: 'medium', max: 'xhigh', ultra: 'xhigh' } as const;
export const thinking = oneOf(...thinkingLevel.options, 'none', 'adaptive', 'max', 'ultra').transform((level) =>
  level in NEAREST_LEVEL ? NEAREST_LEVEL[level as keyof typeof NEAREST_LEVEL] : thinkingLevel.parse(level),
);
