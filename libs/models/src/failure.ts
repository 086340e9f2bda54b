import { z } from 'zod';

export type FailureKind = 'empty' | 'cut' | 'unavailable' | 'rate_limited' | 'bad_key' | 'refused' | 'overflow';

/** Why one attempt failed. The message holds the provider's own words, which may quote a key. */
export class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}

const errorDetail = z.object({
  message: z.string(),
  type: z.string().nullish(),
  code: z.union([z.string(), z.number()]).nullish(),
});
type ErrorDetail = z.infer<typeof errorDetail>;

const errorBody = z.union([
  z.object({ error: errorDetail }).transform((body) => body.error),
  z.object({ error: z.string() }).transform((body) => ({ message: body.error })),
  errorDetail,
]);

/** Inside a stream an error has a name but no status. */
const STATUS_BY_NAME = new Map([
  ['invalid_request_error', 400],
  ['invalid_prompt', 400],
  ['context_length_exceeded', 400],
  ['authentication_error', 401],
  ['billing_error', 402],
  ['insufficient_quota', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
  ['rate_limit_exceeded', 429],
]);

/** Only OpenAI has a code for a full window; the others say it in words. */
const OVERFLOW =
  /context[ _](?:length|window|size|limit)|(?:prompt|input) is too long|maximum (?:prompt length|number of tokens)/i;

export function httpFailure(status: number, body: string, retryAfterMs: number | null): Failure {
  const detail = detailOf(parseJson(body)) ?? { message: body.trim() };
  return new Failure(kindOf(status, detail), `HTTP ${status}: ${detail.message || 'no reason given'}`, retryAfterMs);
}

export function streamFailure(frame: unknown): Failure {
  const detail = detailOf(frame) ?? { message: JSON.stringify(frame) };
  const named = STATUS_BY_NAME.get(String(detail.code)) ?? STATUS_BY_NAME.get(String(detail.type));
  const status = named ?? (Number(detail.code) || 500);
  return new Failure(kindOf(status, detail), `error in the stream: ${detail.message}`);
}

/** `undefined` when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const detailOf = (body: unknown): ErrorDetail | undefined => errorBody.safeParse(body).data;

function kindOf(status: number, { code, message }: ErrorDetail): FailureKind {
  if (status === 401 || status === 402 || code === 'insufficient_quota') return 'bad_key';
  if (status === 429) return 'rate_limited';
  if (status >= 500) return 'unavailable';
  return status === 413 || OVERFLOW.test(`${code} ${message}`) ? 'overflow' : 'refused';
}
