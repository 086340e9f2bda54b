import { Injectable } from '@nestjs/common';
import type { Announcement, Approval, Reply, ToolCall as ToolCallView } from '#contracts/feeds';
import type { Item, ItemKind } from '#domain/announcements/item';
import type { Run } from '#domain/runs/run';
import type { FeedEntry } from '#read-models/repositories/itemRepository';
import { ProjectionRepository, type InTree } from '#read-models/repositories/projectionRepository';
import { viewsOf, type Streamed } from '#subagents/runList';
import { runView } from '#subagents/runViews';

const basics = ({ id, seq, createdAt }: Item): Pick<Item, 'id' | 'seq' | 'createdAt'> => ({ id, seq, createdAt });

const deliveryOf = ({ delivery, attempts, lastError }: Item): Pick<Item, 'delivery' | 'attempts' | 'lastError'> => ({
  delivery,
  attempts,
  lastError,
});

function replyView({ item }: FeedEntry<'reply'>): Reply {
  const { runId, text, files } = item.spec;
  return { ...basics(item), ...deliveryOf(item), runId, text, ...(files && { files }), route: item.route };
}

function toolCallView({ item }: FeedEntry<'tool_call'>): ToolCallView {
  const { runId, name, input, expiresAt } = item.spec;
  return { ...basics(item), runId, name, input, expiresAt };
}

export function approvalView({ item }: FeedEntry<'approval'>): Approval {
  const { runId, command, folder = null, reason, expiresAt } = item.spec;
  return { ...basics(item), sessionKey: item.sessionKey, runId, command, folder, reason, expiresAt };
}

export interface ItemView {
  announcement: Streamed<Announcement>;
  reply: Reply;
  tool_call: ToolCallView;
  approval: Approval;
}

@Injectable()
export class ItemViews {
  private readonly byKind: { [Kind in ItemKind]: (entry: FeedEntry<Kind>) => ItemView[Kind] } = {
    announcement: (entry) => this.announcementView(entry),
    reply: replyView,
    tool_call: toolCallView,
    approval: approvalView,
  };

  constructor(private readonly projections: ProjectionRepository) {}

  /** An item as its feed shows it, and as its channel gets it. */
  of<Kind extends ItemKind>(kind: Kind, entry: FeedEntry<Kind>): ItemView[Kind] {
    return this.byKind[kind](entry);
  }

  private announcementView({ item, runs }: FeedEntry<'announcement'>): Streamed<Announcement> {
    const { delegationId, runIds, text } = item.spec;
    const toViews = (part: InTree<Run>[]): Announcement['results'] => part.map((run) => runView(run));
    const results = runs ? toViews(runs) : viewsOf(this.projections.runParts(item.treeId, runIds), toViews);
    return { ...basics(item), ...deliveryOf(item), ...(delegationId && { delegationId }), results, text };
  }
}
