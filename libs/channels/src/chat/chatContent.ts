import type { Announcement, Approval, Reply } from '#contracts/feeds';
import type { Run } from '#contracts/runs';
import type { StoredFile } from '#domain/files/file';
import { quote } from '#domain/text/quote';
import { spellOut, spellOutInvisible } from '#domain/text/spellOut';
import { forPeople } from '#domain/text/silence';
import type { OutboundMessage } from '../channel.js';
import type { ChatService } from './bot.js';

/** How much of an approval's id people type. */
export const APPROVAL_CODE_LENGTH = 8;

export interface ChatContent {
  text: string;
  files: StoredFile[];
}

/** A result of a very large batch has only its id and status. */
type Result = Pick<Run, 'runId' | 'status'> & Partial<Run>;

/** What people are shown of an item. A call to the caller's tools is for a program, and shows nothing. */
export function chatContent({ type, data }: OutboundMessage, service: ChatService): ChatContent {
  switch (type) {
    case 'reply': {
      const { text, files = [] } = data as Reply;
      return { text, files };
    }
    case 'announcement': {
      const { results, text } = data as Omit<Announcement, 'results'> & { results: Result[] };
      return {
        text: results.map(resultText).join('\n\n') || forPeople(text),
        files: results.flatMap(({ files = [] }) => files),
      };
    }
    case 'approval':
      return { text: approvalText(data as Approval, service), files: [] };
    case 'tool_call':
      return { text: '', files: [] };
  }
}

const CUT_NOTES: Record<string, string> = {
  output_limit: ", but cut by the model's output limit",
  max_iterations: ', but cut short at its limit of tool rounds',
};

function resultText(run: Result): string {
  const { runId, status, exitReason, label, taskName, task, result, partialResult, error, warnings = [] } = run;
  const ending = status.replace('_', ' ') + (CUT_NOTES[exitReason ?? ''] ?? '');
  return [
    `${quote(label ?? taskName ?? task ?? runId, 80)}: ${ending}`,
    error?.message,
    ...warnings.map((warning) => `Warning: ${warning}`),
    forPeople(result ?? partialResult ?? ''),
  ]
    .filter(Boolean)
    .join('\n');
}

/** A long line is wrapped under another mark, so that a message is never split where the next would start without one. */
const withMargin = (command: string): string =>
  command
    .split('\n')
    .map((line) => `│ ${line.match(/.{1,500}/gu)?.join('\n┆ ') ?? ''}`)
    .join('\n');

/** The approver must see all of the command, so nothing in it or before it may be invisible or pass for markup. */
function approvalText({ id, command, folder, reason }: Approval, { rendersMarkdown }: ChatService): string {
  const why = `${quote(reason, 300)}${folder ? `, in ${quote(folder, 300)}` : ''}`;
  const literal = rendersMarkdown ? why.replace(/[\\`|*_~[<]/g, '\\$&') : why;
  const visible = spellOutInvisible(command);
  const code = id.slice(0, APPROVAL_CODE_LENGTH);
  return [
    `A command needs approval: ${spellOutInvisible(literal)}`,
    rendersMarkdown ? `\`\`\`text\n${visible.replace(/(?<=`)`/g, spellOut)}\n\`\`\`` : withMargin(visible),
    `Answer /approve ${code} or /deny ${code}`,
  ].join('\n');
}
