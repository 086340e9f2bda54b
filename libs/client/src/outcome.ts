import type { Run } from '#contracts/runs';
import { RunError } from './errors.js';
import { parse, type Schema } from './schema.js';

export type CompletedRun<Output> = Omit<Run, 'output' | 'status'> & { status: 'completed'; output: Output };

export type Outcome<Output> = { ok: true; output: Output; run: Run } | { ok: false; error: RunError; run: Run };

export async function outcomeOf<Output>(run: Run, schema: Schema<Output> | undefined): Promise<Outcome<Output>> {
  if (run.status !== 'completed') return { ok: false, error: new RunError(run), run };
  const parsed = await parse(schema, run.output);
  if ('value' in parsed) return { ok: true, output: parsed.value, run };
  const message = `its output does not fit the schema: ${parsed.problem}`;
  return { ok: false, error: new RunError(run, { code: 'invalid_output', message }), run };
}
