const BOM = '\uFEFF';

/** An anchor, or a piece in which `^` and `$` mean something else: a quotation, an escape, a class, a comment or `(?^`. */
const TOKEN = /\\Q.*?(?:\\E|$)|\\[pP]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?#[^)]*\)|\(\?\^|[$^]/gs;
const NAMES_CARRIAGE_RETURN = /\r|\\(r|R|x0[dD]|x\{0*[dD]\}|015|cM)|\[:cntrl:\]/;
const NAMES_BOM = /\uFEFF|feff|\\p\{Cf/i;

/** A pattern whose every `^` and `$` matches in a file with a BOM or CRLF too, in each of grep's dialects. */
export function forAnyLineEnding(pattern: string): { perl: string; posix: string } {
  const withAnchors = (start: string, end: string): string =>
    pattern.replace(TOKEN, (token) => (token === '^' ? start : token === '$' ? end : token));
  // Or `\s$` would find every line of a CRLF file.
  const notPastIt = NAMES_CARRIAGE_RETURN.test(pattern) ? '' : '(?<!\\r)';
  const notBeforeIt = NAMES_BOM.test(pattern) ? '' : `(?!${BOM})`;
  return {
    // Of no width, so that they can stand in a lookbehind.
    perl: withAnchors(`(?:^${notBeforeIt}|(?<=^${BOM}))`, `(?:${notPastIt}(?=\\r?$))`),
    posix: withAnchors(`^${BOM}?`, '\r?$'),
  };
}
