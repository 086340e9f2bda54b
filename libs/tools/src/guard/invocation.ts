/** One program that a command line would start, with quoting removed. Expansions stay as they were written. */
export interface Invocation {
  /** As written, and without its folder. */
  path: string;
  program: string;
  args: readonly string[];
  /** Files that its output is redirected to. */
  writes: readonly string[];
  /** Here-documents and here-strings. */
  input: readonly string[];
  /** What feeds it: earlier stages of its pipeline, and substitutions among its words. */
  sources: readonly Invocation[];
  /** The programs that start it, such as `sudo` or `xargs`. */
  via: readonly string[];
  /** Set if it calls the function that it is in. */
  recursion: Recursion | null;
}

export interface Recursion {
  /** Whether a condition or a loop comes first, which may end it. */
  isConditional: boolean;
  inPipeline: boolean;
  inBackground: boolean;
}
