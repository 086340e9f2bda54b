import type { NativeRuntime } from '../runs/runSpec.js';
import { upcast, type EventData, type Event, type EventType } from '../events/event.js';
import type { Prompt, InputKind } from '../steps/stepEvents.js';
import { type ModelRequest, authorName, type Message } from '../model.js';
import { notice } from '../steps/inputs.js';
import { cutMiddle, fence } from '../text/quote.js';
import type { ContextCut, KeptInput } from './contextEvents.js';
import { outputPath } from './outputPath.js';

export const TRANSCRIPT_EVENTS = [
  'step.started',
  'run.progressed',
  'tool.finished',
  'context.cut',
  'session.reset',
] as const satisfies EventType[];

export type TranscriptEvent = Event<(typeof TRANSCRIPT_EVENTS)[number]>;

export const isTranscriptEvent = (event: Event): event is TranscriptEvent =>
  (TRANSCRIPT_EVENTS as readonly string[]).includes(event.type);

export interface Entry {
  /** A tool result has the `seq` of the reply that asked for it, so that no cut can part them. */
  seq: number;
  kind: InputKind | 'reply' | 'tool';
  message: Message;
  /** Of a tool result that is not dropped: its event, and its text before any shortening. */
  result?: { seq: number; text: string };
}

const NO_RESULT = 'This call has no result in this transcript: it was still open when the run ended or was forked.';
export const ELIDED = '[Old tool output, dropped to fit the context window.]';
const DROPPED = notice('Earlier messages were dropped to fit the context window.');

/** The `seq` before which a cut has removed anything. */
export const cutBoundary = (cut: ContextCut | null): number => (cut ? Math.max(cut.keepFrom, cut.elideBefore) : 0);

/** The dropped inputs that a cut puts back at the start, in whichever version it was written. */
export function keptInputs(cut: ContextCut | null): KeptInput[] {
  if (cut?.kept) return cut.kept;
  const inputs: KeptInput[] = [];
  if (typeof cut?.pinned === 'string') inputs.push({ kind: 'task', text: cut.pinned });
  if (cut?.pinnedMessage !== undefined) inputs.push({ kind: 'message', text: cut.pinnedMessage });
  return inputs;
}

/** What a session's model sees: a fold of its events, after those of the session that it was forked from. */
export class Transcript {
  entries: Entry[] = [];
  cut: ContextCut | null = null;
  /** Of the last event applied. */
  seq = 0;
  private firstResultOfLastReply = 0;

  apply(stored: TranscriptEvent): void {
    const event = upcast(stored);
    const seq = (this.seq = event.seq);
    switch (event.type) {
      case 'step.started':
        for (const { kind, text, attachments = [] } of event.data.inputs) {
          const images = attachments.flatMap(({ image }) => image ?? []);
          this.entries.push({ seq, kind, message: { role: 'user', text, ...(images.length > 0 && { images }) } });
        }
        return;
      case 'run.progressed': {
        const { model, text, thinking, calls } = event.data;
        const author = authorName(model);
        this.entries.push({ seq, kind: 'reply', message: { role: 'assistant', model: author, text, thinking, calls } });
        this.firstResultOfLastReply = this.entries.length;
        // Every call gets its place at once, so the transcript is valid for a provider wherever it stops.
        for (const { name } of calls) {
          this.entries.push({ seq, kind: 'tool', message: { role: 'tool', name, text: NO_RESULT, isError: true } });
        }
        return;
      }
      case 'tool.finished': {
        const { index, name, text, status, images } = event.data;
        const entry = this.entries[this.firstResultOfLastReply + index];
        if (!entry) return;
        entry.message = { role: 'tool', name, text, isError: status !== 'ok', ...(images && { images }) };
        entry.result = { seq, text };
        return;
      }
      case 'context.cut':
        return this.applyCut(event.data);
      case 'session.reset':
        this.entries = [];
        this.cut = null;
    }
  }

  messages(): Message[] {
    const { entries, cut } = this;
    const messages = entries.map((entry) => entry.message);
    if (!cut) return messages;
    if (cut.note) {
      const text = cut.summary ? `${cut.note}\n${fence(cut.summary.text)}` : cut.note;
      messages.splice(entries.findLastIndex(({ seq }) => seq < cutBoundary(cut)) + 1, 0, { role: 'user', text });
    }
    const opening = cut.keepFrom ? [...keptInputs(cut).map(({ text }) => text), DROPPED] : [];
    return [...opening.map((text): Message => ({ role: 'user', text })), ...messages];
  }

  private applyCut(cut: ContextCut): void {
    const { keepFrom, elideBefore, shortened } = (this.cut = cut);
    this.entries = this.entries.filter(({ seq }) => seq >= keepFrom);
    for (const entry of this.entries) {
      const { seq, message, result } = entry;
      if (message.role !== 'tool') continue;
      if (seq < elideBefore) {
        entry.message = { role: 'tool', name: message.name, text: ELIDED, isError: false };
        delete entry.result;
      } else if (result && seq === shortened?.seq) {
        const whereIsTheRest = shortened.pageable
          ? `to page through them, read the path ${outputPath(result.seq)}`
          : '';
        entry.message = { ...message, text: cutMiddle(result.text, shortened.maxChars, whereIsTheRest) };
      }
    }
  }
}

/** The worker and the auditor both build a step's request here, from recorded facts alone. */
export function modelRequest(
  { thinking }: NativeRuntime,
  { system, tools }: Prompt,
  transcript: Transcript,
  { ephemeral, toolChoice }: Pick<EventData<'step.started'>, 'ephemeral' | 'toolChoice'>,
): ModelRequest {
  return { system, tools, messages: transcript.messages(), ephemeral, toolChoice, thinking };
}
