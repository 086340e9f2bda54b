import { z } from 'zod';
import { tryParseJson } from '#domain/json';
import { AttemptError, type FailureKind } from './attemptError.js';

const label = z.union([z.string(), z.number()]).optional().catch(undefined);

const errorFields = z.object({
  message: z.unknown().optional(),
  detail: z.unknown().optional(),
  error: z.unknown().optional(),
  code: label,
  type: label,
  status: label,
  metadata: z.object({ raw: z.unknown() }).optional().catch(undefined),
});

/** An error's messages and its codes, each from the outermost wrapper to the original cause. */
interface Cause {
  messages: string[];
  codes: string[];
}

const MAX_NESTING = 8;

/** Inside a stream an error has a name but no status. */
const STATUS_BY_NAME = new Map([
  ['invalid_request_error', 400],
  ['invalid_prompt', 400],
  ['authentication_error', 401],
  ['invalid_api_key', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
  ['rate_limit_exceeded', 429],
]);

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

/** Few providers have a code for these causes, and they disagree on the status, so the wording decides. */
const OVERFLOW = anyOf(
  /context[ _]?(?:length|window|size|limit)/,
  /(?:prompt|input|request) (?:is |was )?too (?:long|large)/,
  /maximum (?:prompt length|number of tokens|model length|allowed input length)/,
  /(?:prompt|input) (?:token count|length|tokens|exceeds)[^.]{0,60}(?:exceed|max|should be)/,
  /reduce the length of the messages|model token limit|too many (?:input )?tokens/,
  /`inputs` tokens \+ `max_new_tokens`|string_above_max_length/,
);
/** A single request above the account's tokens a minute is a 429 that no wait cures. */
const OVERFLOW_AS_429 = /request too large for/i;
/** Not "exceeded your current quota": Gemini words its rate limit like that. */
const UNPAID = anyOf(
  /insufficient[ _](?:user_|account )?(?:quota|balance|credit|funds)/,
  /(?:credit )?balance (?:is )?(?:too low|exhausted|depleted)|credits? (?:are |is )?(?:depleted|exhausted)/,
  /(?:out of|no remaining|all available|have any) credits|payment required|arrearage|余额不足/,
  /billing_(?:hard_limit|not_active)|exceeded_current_quota|credit_balance_exhausted/,
  /spend(?:ing)?[ _](?:limit|cap)|budget (?:has been |limit )?exceeded|reached your (?:specified )?\w* ?API usage limits/,
);
const BAD_KEY = /(?:invalid|incorrect)[ _](?:x-)?api[ _-]key|api[ _]key[ _](?:not valid|invalid|expired)/i;
const NOT_SERVED = anyOf(
  /model_not_(?:found|supported|available)|(?:no such|unknown|invalid|unsupported|not a valid) model\b/,
  /\bmodel\b.{0,120}?(?:not found|not exist|decommissioned|retired|been deprecated|no longer (?:available|supported))/,
  /not support (?:tools|tool use|function)|tool choice requires|tools .{0,80}not supported/,
  /location is not supported/,
);
const MODERATED = /flagged|moderation|content[ _](?:policy|filter)/i;

/** The many codes of Responses for an image that it will not take, and those of a filter. */
const REFUSED_IN_STREAM =
  /\b(?:(?:invalid|unsupported|empty)\w*_image|image_(?:too|file|parse|content)_|content_(?:filter|policy))/;

export function httpError(status: number, body: string, retryAfterMs: number | null): AttemptError {
  const cause = causeOf(body);
  // Gemini sends no Retry-After header.
  const retryDelay = /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  return new AttemptError(
    kindOf(status, cause),
    `HTTP ${status}: ${cause.messages.join(': ') || body.trim() || 'no reason given'}`,
    retryAfterMs ?? (retryDelay === undefined ? null : Number(retryDelay) * 1000),
  );
}

/** An error that came with status 200: as a frame of the stream, or in its place. */
export function streamError(frame: unknown): AttemptError {
  const cause = causeOf(frame);
  const statuses = cause.codes.map((code) => STATUS_BY_NAME.get(code) ?? Number(code));
  const isRefused = [...cause.codes, ...cause.messages].some((words) => REFUSED_IN_STREAM.test(words));
  const status = statuses.find((code) => code >= 400 && code < 600) ?? (isRefused ? 400 : 500);
  const message = cause.messages.join(': ') || JSON.stringify(frame);
  return new AttemptError(kindOf(status, cause), `error in the stream: ${message}`);
}

/** Providers nest an error in `error`, `detail` or a list, and gateways wrap it again, often as JSON text. */
function causeOf(value: unknown, cause: Cause = { messages: [], codes: [] }, depth = 0): Cause {
  if (depth > MAX_NESTING) return cause;
  if (typeof value === 'string') {
    const inner = tryParseJson(value);
    if (inner && typeof inner === 'object') return causeOf(inner, cause, depth + 1);
    if (value.trim()) cause.messages.push(value.trim());
    return cause;
  }
  if (Array.isArray(value)) return causeOf(value[0], cause, depth + 1);
  const fields = errorFields.safeParse(value).data;
  if (!fields) return cause;
  cause.codes.push(...[fields.code, fields.status, fields.type].filter((code) => code !== undefined).map(String));
  for (const inner of [fields.message, fields.error, fields.detail, fields.metadata?.raw]) {
    causeOf(inner, cause, depth + 1);
  }
  return cause;
}

function kindOf(status: number, { messages, codes }: Cause): FailureKind {
  const words = [...codes, ...messages].join(' ');
  if (status === 402 || UNPAID.test(words)) return 'unpaid';
  if (status === 401) return 'bad_key';
  if (status === 429) return OVERFLOW_AS_429.test(words) ? 'overflow' : 'rate_limited';
  if (status === 413 || OVERFLOW.test(words)) return 'overflow';
  if (status >= 500 || [408, 409, 424, 425, 498].includes(status)) return 'unavailable';
  if (BAD_KEY.test(words)) return 'bad_key';
  if (MODERATED.test(words)) return 'refused';
  return [403, 404, 405, 407, 410, 451].includes(status) || NOT_SERVED.test(words) ? 'not_served' : 'refused';
}
