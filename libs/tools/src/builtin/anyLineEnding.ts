const BOM = '\uFEFF';

/** An anchor, or a piece in which `^` and `$` mean something else: a quotation, an escape, a class or `(?^`. */
const TOKEN = /\\Q.*?(?:\\E|$)|\\[pP]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?\^|[$^]/gs;
const NAMES_CARRIAGE_RETURN = /\r|\\(r|R|x0[dD]|015)/;

/** A pattern whose every `^` and `$` matches in a file with a BOM or CRLF too, in each of grep's dialects. */
export function forAnyLineEnding(pattern: string): { perl: string; posix: string } {
  const withAnchors = (start: string, end: string): string =>
    pattern.replace(TOKEN, (token) => (token === '^' ? start : token === '$' ? end : token));
  // Or `\s$` would find every line of a CRLF file.
  const notPastIt = NAMES_CARRIAGE_RETURN.test(pattern) ? '' : '(?<!\\r)';
  return {
    // Of no width, so that they can stand in a lookbehind.
    perl: withAnchors(`(?:^(?!${BOM})|(?<=^${BOM}))`, `(?:${notPastIt}(?=\\r?$))`),
    posix: withAnchors(`^${BOM}?`, '\r?$'),
  };
}
