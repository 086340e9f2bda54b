import { Injectable } from '@nestjs/common';
import { upcast, type Event } from '#domain/events/event';
import { authorName, type Message } from '#domain/model';
import { EventRepository } from '#read-models/repositories/eventRepository';
import { ProjectionRepository } from '#read-models/repositories/projectionRepository';
import { TranscriptRepository } from '#read-models/repositories/transcriptRepository';
import type { SessionRef } from '#tenants/caller';

export const MESSAGE_EVENTS = ['step.started', 'run.progressed', 'tool.finished'] as const;

/** The messages that an event adds to its session's transcript. */
export function messagesOf(event: Event<(typeof MESSAGE_EVENTS)[number]>): Message[] {
  const { type, data } = upcast(event);
  switch (type) {
    case 'step.started':
      return data.inputs.map(({ text }) => ({ role: 'user', text }));
    case 'run.progressed': {
      const { model, text, thinking, calls } = data;
      return [{ role: 'assistant', model: authorName(model), text, thinking, calls }];
    }
    case 'tool.finished':
      return [{ role: 'tool', name: data.name, text: data.text, isError: data.status !== 'ok' }];
  }
}

const toLines = (rows: readonly object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

@Injectable()
export class TranscriptService {
  constructor(
    private readonly events: EventRepository,
    private readonly transcripts: TranscriptRepository,
    private readonly projections: ProjectionRepository,
  ) {}

  /** The whole transcript since the last reset, context cuts undone, after what a fork inherited. */
  async *jsonLines({ treeId, sessionKey: id }: SessionRef): AsyncGenerator<string> {
    const { spec, resetSeq } = await this.projections.get('session', treeId, id);
    if (spec.fork && resetSeq === 0) {
      const { sessionKey, throughSeq } = spec.fork;
      const inherited = await this.transcripts.load(treeId, sessionKey, throughSeq);
      yield toLines(inherited.messages().map((message) => ({ inheritedFrom: sessionKey, ...message })));
    }
    for await (const events of this.events.pages({
      treeId,
      sessionKey: id,
      after: resetSeq,
      types: MESSAGE_EVENTS,
      limit: 100,
    })) {
      yield toLines(
        events.flatMap((event) =>
          messagesOf(event).map((message) => ({ seq: event.seq, at: event.at, runId: event.runId, ...message })),
        ),
      );
    }
  }
}
