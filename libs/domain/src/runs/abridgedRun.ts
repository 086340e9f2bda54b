import { cutMiddle } from '../text/quote.js';
import type { Run } from './run.js';

export const MAX_REPORT_CHARS = 24_000;
const MAX_TASK_CHARS = 4000;

/** A run with its long texts cut, for describing many at once. It is only read, never stored. */
export interface AbridgedRun extends Run {
  /** The limit that its result was cut to. */
  maxChars: number;
  /** The length of its result, or partial result, before the cut. */
  reportChars: number;
  /** Whether its task or its result was cut. */
  isCut: boolean;
}

const reportOf = ({ outcome }: Run): string | null => outcome?.result ?? outcome?.partialResult ?? null;
// A review is asked for to be read whole, and never comes in a batch.
const limitOf = ({ spec }: Run, maxChars: number): number => (spec.origin === 'review' ? Infinity : maxChars);
const whereIsWhole = ({ id }: Run): string => `the whole is at /v1/runs/${id}`;

function abridgeSpec(run: Run): Run['spec'] {
  const { spec } = run;
  if (spec.task.length <= MAX_TASK_CHARS && spec.context === null && spec.outputSchema === null) return spec;
  return { ...spec, task: cutMiddle(spec.task, MAX_TASK_CHARS, whereIsWhole(run)), context: null, outputSchema: null };
}

/** The fields in which its abridged form differs. */
function abridgedFields(
  run: Run,
  maxChars = MAX_REPORT_CHARS,
): Pick<AbridgedRun, Exclude<keyof AbridgedRun, keyof Run> | 'spec' | 'outcome' | 'lastText' | 'outputCheck'> {
  const { spec, outcome } = run;
  const limit = limitOf(run, maxChars);
  const cut = (text: string | null): string | null => text && cutMiddle(text, limit, whereIsWhole(run));
  const reportChars = reportOf(run)?.length ?? 0;
  const isReportCut = reportChars > limit;
  return {
    maxChars,
    spec: abridgeSpec(run),
    outcome:
      outcome && isReportCut
        ? { ...outcome, result: cut(outcome.result), partialResult: cut(outcome.partialResult), output: null }
        : outcome,
    lastText: null,
    outputCheck: null,
    reportChars,
    isCut: isReportCut || spec.task.length > MAX_TASK_CHARS,
  };
}

/** For a run that was just read, since copying one costs more than parsing it. */
export const abridgeInPlace = (run: Run, maxChars?: number): AbridgedRun =>
  Object.assign(run, abridgedFields(run, maxChars));

export const abridge = (run: Run, maxChars?: number): AbridgedRun => abridgeInPlace({ ...run }, maxChars);

/** Its result, or partial result, in about that many characters at most. */
export function reportWithin(run: AbridgedRun, chars: number): string | null {
  const text = reportOf(run);
  return text && cutMiddle(text, Math.min(chars, limitOf(run, run.maxChars)), whereIsWhole(run), run.reportChars);
}
