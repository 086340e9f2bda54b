export type JsonSchema = Record<string, unknown>;

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Verdict<Value> = { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** The parts of Standard Schema and Standard JSON Schema (standardschema.dev) that the client uses. */
export interface StandardSchema<Value> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Verdict<Value> | Promise<Verdict<Value>>;
    readonly jsonSchema: { readonly input: (options: { readonly target: 'draft-2020-12' }) => JsonSchema };
  };
}

/** A schema of zod or a like library, which gives the type too, or plain JSON Schema. */
export type Schema<Value = unknown> = StandardSchema<Value> | (JsonSchema & { '~standard'?: never });

const isStandard = <Value>(schema: Schema<Value>): schema is StandardSchema<Value> => '~standard' in schema;

export function toJsonSchema(schema: Schema): JsonSchema {
  if (!isStandard(schema)) return schema;
  if (!schema['~standard'].jsonSchema) {
    throw new TypeError('This schema cannot describe itself as JSON Schema: use zod 4.2 or later, or pass JSON Schema');
  }
  // A model writes what goes into the schema, before its defaults and transforms.
  return schema['~standard'].jsonSchema.input({ target: 'draft-2020-12' });
}

/** Applies what JSON Schema cannot say: refinements, defaults and transforms. */
export async function parse<Value>(
  schema: Schema<Value> | undefined,
  value: unknown,
): Promise<{ value: Value } | { problem: string }> {
  if (!schema || !isStandard(schema)) return { value: value as Value };
  const verdict = await schema['~standard'].validate(value);
  return verdict.issues ? { problem: verdict.issues.map(describe).join('; ') } : { value: verdict.value };
}

function describe({ message, path = [] }: Issue): string {
  const where = path.map((part) => String(typeof part === 'object' ? part.key : part)).join('.');
  return where ? `${where}: ${message}` : message;
}
