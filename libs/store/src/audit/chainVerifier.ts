import type { Verification } from '#contracts/audit';
import type { StoredEvent } from '#domain/events/event';
import { digest, envelopeHash } from '../log/hashChain.js';

/** A record, kept apart from the events, that a tree once had this event. */
export interface Anchor {
  treeId: string;
  seq: number;
  hash: string | null;
  /** Who says so, for the reason. */
  source: string;
}

/** Checks events that come tree after tree, and stops at the first fault. It keeps nothing of a tree that is done. */
export class ChainVerifier {
  private readonly result: Verification = { ok: true, trees: 0, events: 0, broken: null };
  private readonly unmet = new Map<string, Anchor[]>();
  private anchors: Anchor[] = [];
  private last: StoredEvent | undefined;

  get ok(): boolean {
    return this.result.ok;
  }

  /** Before the first event of its tree. */
  expect(anchor: Anchor): void {
    this.unmet.set(anchor.treeId, [...(this.unmet.get(anchor.treeId) ?? []), anchor]);
  }

  add(event: StoredEvent): void {
    if (event.treeId !== this.last?.treeId) this.turnTo(event.treeId);
    if (!this.ok) return;
    const seq = (this.last?.seq ?? 0) + 1;
    const reason = this.faultOf(event, seq);
    if (reason) return this.fail(event.treeId, seq, reason);
    this.last = event;
    this.result.events++;
  }

  fail(treeId: string, seq: number, reason: string): void {
    this.result.ok = false;
    this.result.broken ??= { treeId, seq, reason };
  }

  finish(): Verification {
    this.closeTree();
    const [missing] = this.unmet.values().next().value ?? [];
    if (missing)
      this.fail(missing.treeId, 1, `the tree is gone, but ${missing.source} has it up to seq ${missing.seq}`);
    return this.result;
  }

  private faultOf(event: StoredEvent, seq: number): string | null {
    if (event.seq !== seq) return `the event is missing or out of order: seq ${event.seq} stands in its place`;
    if (envelopeHash(event) !== event.hash) return 'the event was edited or moved: it does not match its hash';
    if (!matchesData(event)) return 'the data was edited: it does not match its dataHash';
    if (event.prevHash !== (this.last?.hash ?? null))
      return 'this event or the one before was replaced: prevHash does not link them';
    const contrary = this.anchors.find((anchor) => anchor.seq === seq && anchor.hash !== event.hash);
    return contrary ? `the chain was rewritten at or before this event: ${contrary.source} has another hash` : null;
  }

  private turnTo(treeId: string): void {
    this.closeTree();
    if (!this.ok) return;
    this.anchors = this.unmet.get(treeId) ?? [];
    this.unmet.delete(treeId);
    this.last = undefined;
    this.result.trees++;
  }

  private closeTree(): void {
    const end = this.last?.seq ?? 0;
    const beyond = this.anchors.find(({ seq }) => seq > end);
    if (beyond)
      this.fail(beyond.treeId, end + 1, `the chain is cut off: ${beyond.source} goes on to seq ${beyond.seq}`);
  }
}

function matchesData({ data, dataHash }: StoredEvent): boolean {
  try {
    return digest(data) === dataHash;
  } catch {
    // Such as 1e999, which has no canonical form and so was never written by Offshoot.
    return false;
  }
}
