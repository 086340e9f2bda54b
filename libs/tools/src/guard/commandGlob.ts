/**
 * Whether all of `text` matches `glob`, where `*` is any text and `?` any character. Libraries for file globs stop at
 * slashes and compile to regular expressions that backtrack; this takes at most text × glob steps.
 */
export function matchesGlob(text: string, glob: string): boolean {
  let inText = 0;
  let inGlob = 0;
  let afterStar = -1;
  let starEnd = 0;
  while (inText < text.length) {
    if (glob[inGlob] === '*') {
      afterStar = ++inGlob;
      starEnd = inText;
    } else if (glob[inGlob] === '?' || glob[inGlob] === text[inText]) {
      inGlob += 1;
      inText += 1;
    } else if (afterStar === -1) {
      return false;
    } else {
      inGlob = afterStar;
      inText = ++starEnd;
    }
  }
  return /^\**$/.test(glob.slice(inGlob));
}
