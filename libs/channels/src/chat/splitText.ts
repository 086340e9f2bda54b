const FENCE = '```';
/** A line break and a fence to close a code block, and a fence with a language and a line break to open it again. */
const FENCE_ROOM = 32;

const graphemes = new Intl.Segmenter();

/** Where to end a piece: after a paragraph, a line or a word in its second half, else between two characters. */
function cutPoint(text: string, limit: number): number {
  const head = text.slice(0, limit);
  for (const separator of ['\n\n', '\n', ' ']) {
    const at = head.lastIndexOf(separator);
    if (at > limit / 2) return at + separator.length;
  }
  const between = graphemes.segment(text.slice(0, limit + 2)).containing(limit)?.index || limit;
  // Never within a fence or a surrogate pair.
  return text.slice(0, between).replace(/(?<=[^`])`{1,3}$|[\ud800-\udbff]$/, '').length;
}

/** Pieces of at most `limit` code units, none of them blank. */
export function splitText(text: string, limit: number): string[] {
  const pieces: string[] = [];
  for (let rest = text.toWellFormed(); rest !== '';) {
    const end = rest.length <= limit ? rest.length : cutPoint(rest, limit);
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return pieces.filter((piece) => piece.trim() !== '');
}

/** The same, but a code block that is cut is closed, and opened again in the next piece. */
export function splitMarkdown(text: string, limit: number): string[] {
  let opener = '';
  return splitText(text, text.length <= limit - FENCE_ROOM ? limit : limit - FENCE_ROOM).map((piece) => {
    const reopened = opener + piece;
    for (const [, language = ''] of piece.matchAll(/```(?:([\w+#-]{1,20})\n)?/g)) {
      opener = opener ? '' : `${FENCE}${language}\n`;
    }
    return opener ? `${reopened.trimEnd()}\n${FENCE}` : reopened;
  });
}
