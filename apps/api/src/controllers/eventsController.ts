import { Readable } from 'node:stream';
import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { seq } from '#contracts/common';
import type { AnswerTo } from '#contracts/endpoints';
import { Engine } from '#engine/engine';
import { followEvents } from '#engine/feeds/followEvents';
import { readEventFeed } from '#engine/feeds/readFeeds';
import { findById, findSession } from '#engine/locate';
import { parseInput } from '#engine/parseInput';
import { Checked, Route, type Answer, type Call } from '../http/route.js';
import { serverSentEvents, stream } from '../http/streams.js';

const resumption = z.object({ 'last-event-id': seq.optional() });

@Controller()
export class EventsController {
  constructor(private readonly engine: Engine) {}

  @Route('readEvents')
  async ofTree(
    @Checked() { caller, params, query, request, reply, gone }: Call<'readEvents'>,
  ): Promise<AnswerTo<'readEvents'> | Readable> {
    const { treeId } = await findSession(this.engine, caller, params.key);
    if (!request.headers.accept?.includes('text/event-stream'))
      return readEventFeed(this.engine, { treeId }, query, gone());
    const after = parseInput(resumption, request.headers)['last-event-id'] ?? query.after;
    const happenings = followEvents(this.engine, treeId, { after, deltas: query.deltas, signal: gone() });
    return stream(reply, 'text/event-stream', serverSentEvents(happenings));
  }

  @Route('readRunEvents')
  async ofRun(@Checked() { caller, params, query, gone }: Call<'readRunEvents'>): Answer<'readRunEvents'> {
    const { treeId, sessionKey, id: runId } = await findById(this.engine, caller, 'run', params.id);
    return readEventFeed(this.engine, { treeId, sessionKey, runId }, query, gone());
  }
}
