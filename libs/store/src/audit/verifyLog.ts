import type { Checkpoint, Verification } from '#contracts/audit';
import type { Queryable } from '../database.js';
import { ChainVerifier } from './chainVerifier.js';
import { readLog } from './readLog.js';
import type { Scope } from './scope.js';

export interface VerifyOptions {
  checkpoint?: Checkpoint;
  onEvents(count: number): void;
}

export function verifierFor(checkpoint: Checkpoint | undefined): ChainVerifier {
  const verifier = new ChainVerifier();
  for (const { treeId, seq, hash } of checkpoint?.heads ?? [])
    verifier.expect({ treeId, seq, hash, source: 'the checkpoint' });
  return verifier;
}

/** Recomputes every chain, and holds each against its head in the database and in the checkpoint. */
export async function verifyLog(db: Queryable, scope: Scope, options: VerifyOptions): Promise<Verification> {
  const verifier = verifierFor(options.checkpoint);
  for await (const { trees, events } of readLog(db, scope)) {
    for (const { treeId, seq, hash } of trees) verifier.expect({ treeId, seq, hash, source: 'its head' });
    for (const event of events) verifier.add(event);
    const overrun = trees.find(({ seq, lastSeq }) => lastSeq > seq);
    if (overrun)
      verifier.fail(
        overrun.treeId,
        overrun.seq + 1,
        'the event was added, or the head set back: it lies past the head',
      );
    if (!verifier.ok) break;
    options.onEvents(events.length);
  }
  return verifier.finish();
}
