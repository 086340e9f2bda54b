import { RE2JS } from 're2js';

// JSON Schema prescribes JavaScript's `\s`. RE2's is ASCII only.
const SPACE = String.raw`\t-\r \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\u009f\u00a1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff}`;
const RANGES = new Map([
  ['\\s', SPACE],
  ['\\S', NOT_SPACE],
]);

const CLASS_OR_ESCAPE = /\[(?:\\.|[^\]\\])*\]|\\./gs;

function withUnicodeSpaces(pattern: string): string {
  return pattern.replace(CLASS_OR_ESCAPE, (token) => {
    const inRanges = token.replace(/\\./gs, (escape) => RANGES.get(escape) ?? escape);
    return RANGES.has(token) ? `[${inRanges}]` : inRanges;
  });
}

/** Matches in linear time. Look-arounds and back-references need JavaScript's engine, under the check's deadline. */
export function linearRegExp(pattern: string, flags: string): { test(text: string): boolean; toString(): string } {
  const native = new RegExp(pattern, flags);
  try {
    const linear = RE2JS.compile(RE2JS.translateRegExp(withUnicodeSpaces(pattern)));
    // Ajv tells patterns apart by their string form.
    return { test: (text) => linear.test(text), toString: () => native.toString() };
  } catch {
    return native;
  }
}
