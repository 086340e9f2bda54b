export interface Finding {
  /** Only a problem makes `doctor` fail. */
  is: 'ok' | 'fixed' | 'warning' | 'problem';
  text: string;
}

export type Findings = AsyncIterable<Finding> | Iterable<Finding>;

export const FIX_HINT = 'run "offshoot doctor --fix"';
