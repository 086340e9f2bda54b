const SILENT_TOKENS = new Set(['ANNOUNCE_SKIP', 'NO_REPLY', 'no_reply']);

export const isSilent = (text: string | null): boolean => text !== null && SILENT_TOKENS.has(text.trim());

const INTERNAL_LINE =
  /^(\[Subagent Result\]|\[Notice\]|## Active Subagents$|Source: subagent$|Session: agent:\S+ \(id |Stats: runtime .* • sessionKey |- run [0-9a-f-]{36} • )/;

/** What a person may see of a model's reply: no silent token, and no internal block that the model parroted. */
export function forPeople(text: string): string {
  return text
    .split('\n')
    .filter((line) => !isSilent(line) && !INTERNAL_LINE.test(line))
    .join('\n')
    .trim();
}
