/** A configuration that stops the start. Each line of the message names the file and the key. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';

  constructor(
    /** `null` when the fault is in the environment. */
    readonly file: string | null,
    readonly problems: readonly string[],
  ) {
    super(problems.map((problem) => (file === null ? problem : `${file}: ${problem}`)).join('\n'));
  }
}
