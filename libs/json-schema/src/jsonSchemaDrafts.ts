import { Ajv, type FuncKeywordDefinition, type Options, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { linearRegExp } from './linearRegExp.js';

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
