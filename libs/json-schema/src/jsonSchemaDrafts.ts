import { Ajv, type FuncKeywordDefinition, type Options, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { RE2JS } from 're2js';

/** RE2's `\s` and `.` treat this white space otherwise than JavaScript's, which JSON Schema prescribes. */
const UNUSUAL_SPACE = /[^\S \t\n\f]/;

/** Matches in linear time. Look-arounds and back-references need JavaScript's engine, under the check's deadline. */
function linearRegExp(pattern: string, flags: string): { test(text: string): boolean; toString(): string } {
  const native = new RegExp(pattern, flags);
  try {
    const linear = RE2JS.compile(RE2JS.translateRegExp(pattern));
    const test = (text: string): boolean =>
      (/\\s|\./i.test(pattern) && UNUSUAL_SPACE.test(text) ? native : linear).test(text);
    // Ajv tells patterns apart by their string form.
    return { test, toString: () => native.toString() };
  } catch {
    return native;
  }
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  ownProperties: true,
  meta: false,
  validateSchema: false,
  inlineRefs: false,
  code: { regExp: Object.assign(linearRegExp, { code: 'linearRegExp' }) },
};

/** Ajv's own wants an exact quotient, and 19.99 / 0.01 is 1998.9999999999998. */
const MULTIPLE_OF: FuncKeywordDefinition = {
  keyword: 'multipleOf',
  type: 'number',
  errors: false,
  error: { message: ({ schema }) => `must be multiple of ${String(schema)}` },
  validate(step: number, value: number) {
    if (Number.isInteger(step)) return value % step === 0;
    const quotient = Math.abs(value / step);
    return Math.abs(quotient - Math.round(quotient)) <= 2 * Number.EPSILON * quotient;
  },
};

class Draft {
  private meta: ValidateFunction | undefined;

  constructor(
    readonly uri: string,
    private readonly Validator: new (options: Options) => Ajv,
  ) {}

  metaSchema(): ValidateFunction {
    return (this.meta ??= new this.Validator({ strict: false, logger: false }).compile({ $ref: this.uri }));
  }

  /** Each schema gets an Ajv of its own, so that no `$id` is shared between callers or outlives the cache. */
  compile(schema: object): ValidateFunction {
    return formats
      .default(new this.Validator(OPTIONS))
      .removeKeyword('multipleOf')
      .addKeyword(MULTIPLE_OF)
      .compile(schema);
  }
}

const DRAFTS = [
  new Draft('https://json-schema.org/draft/2020-12/schema', Ajv2020),
  new Draft('https://json-schema.org/draft/2019-09/schema', Ajv2019),
  new Draft('http://json-schema.org/draft-07/schema', Ajv),
];

const bare = (uri: string): string => uri.replace(/^https?:|#$/g, '');

/** The draft that `$schema` names; without one, all of them, newest first. */
export function draftsFor(declared: unknown): Draft[] {
  if (declared === undefined) return DRAFTS;
  return DRAFTS.filter(({ uri }) => typeof declared === 'string' && bare(uri) === bare(declared));
}
