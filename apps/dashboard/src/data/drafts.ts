import type { Delta } from '#contracts/events';

interface Stream {
  text: string;
  /** The offset that the next delta should have. */
  end: number;
}

/** A step's reply while the model writes it. */
export interface Draft {
  step: number;
  text?: Stream;
  thinking?: Stream;
}

/** Deltas may be lost, as all were before the page opened: an ellipsis stands for them. */
export function addDelta(draft: Draft | undefined, { step, kind, text, offset }: Delta): Draft {
  const current = draft?.step === step ? draft : { step };
  const before = offset === 0 ? '' : (current[kind]?.text ?? '') + (current[kind]?.end === offset ? '' : '…');
  return { ...current, [kind]: { text: before + text, end: offset + text.length } };
}
