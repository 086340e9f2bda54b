/** Controls, direction marks, fillers, and spaces that look like the plain one but part no words in a shell. */
const INVISIBLE = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

export const spellOut = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** For a command that waits for approval, which must not read as another. */
export const spellOutInvisible = (text: string): string => text.replace(INVISIBLE, spellOut);
