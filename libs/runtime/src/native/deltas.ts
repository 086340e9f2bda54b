import type { Delta } from '#contracts/events';

const FLUSH_MS = 80;
// Even when every character is escaped, this fits one NOTIFY.
const MAX_DELTA_CHARS = 1200;

/** Never ends within a surrogate pair: strict JSON parsers refuse half of one. */
const nextPart = (unsent: string): string => unsent.slice(0, MAX_DELTA_CHARS).replace(/[\ud800-\udbff]$/, '');

/** Tells watchers what a model is writing, a few times a second. A reply quicker than that sends nothing. */
export class Deltas {
  private drafts = { thinking: { sent: 0, unsent: '' }, text: { sent: 0, unsent: '' } };
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly publish: (part: Pick<Delta, 'kind' | 'text' | 'offset'>) => void) {}

  add(kind: Delta['kind'], text: string): void {
    this.drafts[kind].unsent += text;
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  /** Drops what is unsent. Whatever follows starts from offset 0. */
  reset(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.drafts = { thinking: { sent: 0, unsent: '' }, text: { sent: 0, unsent: '' } };
  }

  private flush(): void {
    this.timer = undefined;
    for (const kind of ['thinking', 'text'] as const) {
      const draft = this.drafts[kind];
      for (let text = nextPart(draft.unsent); text; text = nextPart(draft.unsent)) {
        this.publish({ kind, text: text.toWellFormed(), offset: draft.sent });
        draft.sent += text.length;
        draft.unsent = draft.unsent.slice(text.length);
      }
    }
  }
}
