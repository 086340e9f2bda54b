import { hash } from 'node:crypto';
import type { Event, StoredEvent } from '#domain/events/event';
import type { TreeHead } from '#domain/tree/commit';
import { canonicalJson } from './canonicalJson.js';

/** The hex SHA-256 of a value's RFC 8785 form. */
export const digest = (value: unknown): string => hash('sha256', canonicalJson(value));

type Envelope = Omit<StoredEvent, 'data' | 'hash'>;

/** The hash covers `dataHash` and not `data`, so a payload can be erased without breaking the chain. */
export const envelopeHash = (event: Envelope): string => hash('sha256', envelopeJson(event));

function envelopeJson(event: Envelope): string {
  const { actor, at, dataHash, prevHash, runId, seq, sessionKey, tenant, treeId, type, version } = event;
  const json = canonicalJson;
  // The RFC 8785 form with its keys sorted beforehand, which takes a fraction of the time.
  return (
    `{"actor":{"id":${json(actor.id)},"type":${json(actor.type)}},"at":${json(at)},"dataHash":${json(dataHash)},` +
    `"prevHash":${json(prevHash)},"runId":${json(runId)},"seq":${json(seq)},"sessionKey":${json(sessionKey)},` +
    `"tenant":${json(tenant)},"treeId":${json(treeId)},"type":${json(type)},"version":${json(version)}}`
  );
}

/** `onJson` gets each stored event but its data as JSON, which reuses the text that was hashed. */
export function hashEvents(
  { tenant, treeId, hash: headHash }: TreeHead,
  events: readonly Event[],
  onJson?: (json: string) => void,
): StoredEvent[] {
  let prevHash = headHash;
  return events.map((event) => {
    const stored = { tenant, treeId, ...event, dataHash: digest(event.data), prevHash, hash: '' };
    const envelope = envelopeJson(stored);
    prevHash = stored.hash = hash('sha256', envelope);
    onJson?.(`{"hash":"${stored.hash}",${envelope.slice(1)}`);
    return stored;
  });
}
