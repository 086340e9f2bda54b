import type { SessionUpdate, ToolCallContent, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { Redactor } from '#config/redact';
import { quote } from '#workspaces/terminal/quote';

const MAX_BLOCK = 16_000;
const MAX_MESSAGE = 1_000_000;
const MAX_WORD = 1000;

export interface HarnessUpdate {
  kind: 'text' | 'thinking' | 'tool' | 'tool_result' | 'plan';
  text: string;
}

export interface PermissionRequest {
  title: string;
  kind: string;
  command: string | null;
}

interface OpenCall {
  request: PermissionRequest;
  hasInput: boolean;
  output: string;
}

/** Turns one prompt's stream of chunks into whole blocks, and keeps the last visible message. */
export class Turn {
  private block: HarnessUpdate = { kind: 'text', text: '' };
  private message = '';
  private messageId: string | null = null;
  private earlierMessage = '';
  /** Updates and permission requests may carry only what has changed, so a forgotten call would go unscreened. */
  private readonly openCalls = new Map<string, OpenCall>();

  constructor(
    private readonly onUpdate: (update: HarnessUpdate) => void,
    private readonly redact: Redactor,
  ) {}

  get text(): string {
    return cut(this.message, MAX_MESSAGE).trim() || this.earlierMessage;
  }

  accept(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      if (update.messageId && this.messageId && update.messageId !== this.messageId) this.endMessage();
      this.messageId = update.messageId ?? this.messageId;
      this.append('text', update.content.text);
      if (this.message.length <= MAX_MESSAGE) this.message += update.content.text;
    } else if (update.sessionUpdate === 'agent_thought_chunk' && update.content.type === 'text') {
      this.append('thinking', update.content.text);
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      const { request, output } = this.updateCall(update);
      if (update.status !== 'completed' && update.status !== 'failed') return;
      this.openCalls.delete(update.toolCallId);
      this.emit('tool_result', `${request.title}: ${update.status}\n${output}`.trim());
    } else if (update.sessionUpdate === 'plan') {
      this.emit('plan', update.entries.map(({ status, content }) => `[${status}] ${content}`).join('\n'));
    }
  }

  /** All that is known of a tool call. */
  noteCall(update: ToolCallUpdate): PermissionRequest {
    return this.updateCall(update).request;
  }

  flush(): void {
    const { kind, text } = this.block;
    this.block = { kind, text: '' };
    if (text.trim()) this.onUpdate({ kind, text: this.redact(text) });
  }

  /** A call is reported when first seen, and again if its input comes later, as OpenCode's does. */
  private updateCall(update: ToolCallUpdate): OpenCall {
    const known = this.openCalls.get(update.toolCallId);
    const input = asText(update.rawInput);
    const output = (update.content ?? []).map(contentText).join('\n') || asText(update.rawOutput);
    const call = {
      request: {
        title: cut(update.title ?? known?.request.title ?? 'tool', 1000),
        kind: update.kind ?? known?.request.kind ?? 'other',
        command: commandOf(update.rawInput) ?? known?.request.command ?? null,
      },
      hasInput: known?.hasInput || (input !== '' && input !== '{}'),
      // What a call set out to do, such as a diff, is not the result of one that failed.
      output: output || (update.content || update.status === 'failed' ? '' : (known?.output ?? '')),
    };
    this.openCalls.set(update.toolCallId, call);
    if (!known) this.endMessage();
    if (call.hasInput !== known?.hasInput) this.emit('tool', `${call.request.title} ${input}`.trim());
    return call;
  }

  private endMessage(): void {
    this.flush();
    this.earlierMessage = this.text;
    this.message = '';
  }

  private append(kind: 'text' | 'thinking', text: string): void {
    if (kind !== this.block.kind) this.flush();
    let rest = this.block.text + text;
    // Before it is split, since a secret may hold white space, as a private key does.
    if (rest.length > MAX_BLOCK) rest = this.redact(rest);
    while (rest.length > MAX_BLOCK) {
      const end = endOfPiece(rest, MAX_BLOCK);
      this.block = { kind, text: rest.slice(0, end) };
      this.flush();
      rest = rest.slice(end);
    }
    this.block = { kind, text: rest };
  }

  private emit(kind: HarnessUpdate['kind'], text: string): void {
    this.flush();
    this.onUpdate({ kind, text: this.redact(cut(text, MAX_BLOCK)) });
  }
}

/** Between two words where it can, since half a secret would not be redacted. */
function endOfPiece(text: string, max: number): number {
  for (let end = max; end > Math.max(max - MAX_WORD, max / 2); end--) if (/\s/.test(text.charAt(end - 1))) return end;
  return text.slice(0, max).isWellFormed() ? max : max - 1;
}

function cut(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, endOfPiece(text, max))}\n[cut]`;
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : value ? JSON.stringify(value) : '';
}

function contentText(content: ToolCallContent): string {
  if (content.type === 'diff') return `[changed ${content.path}]`;
  if (content.type !== 'content') return `[${content.type}]`;
  return content.content.type === 'text' ? content.content.text : `[${content.content.type}]`;
}

/** The protocol leaves a tool's input open. By custom, `command` is a shell line or a list of arguments. */
function commandOf(input: unknown): string | null {
  const command = (input as { command?: unknown } | null | undefined)?.command;
  if (!Array.isArray(command)) return typeof command === 'string' ? command : null;
  return command.map((word) => quote(String(word))).join(' ');
}
