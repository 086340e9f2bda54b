import { hash } from 'node:crypto';
import type { ApiKey, KeyRole } from '#config/config';
import type { Access } from '#contracts/endpoint';
import { Refusal } from '#domain/refusal';

const hashOf = (key: string): string => hash('sha256', key, 'base64');

const ALLOWED: Record<KeyRole, readonly Access[]> = {
  auditor: ['read'],
  client: ['read', 'write'],
  admin: ['read', 'write', 'admin'],
};

export class Keys {
  // By hash, so that the time of a lookup says nothing of a key.
  private readonly known: ReadonlyMap<string, ApiKey>;

  constructor(keys: readonly ApiKey[]) {
    this.known = new Map(keys.map((entry) => [hashOf(entry.key), entry]));
  }

  authorize(authorization: string | undefined, access: Access): ApiKey {
    const [, given] = /^Bearer +(\S+)$/i.exec(authorization ?? '') ?? [];
    if (given === undefined) throw new Refusal('unauthorized', 'send an API key as "Authorization: Bearer KEY"');
    const key = this.known.get(hashOf(given));
    if (!key) throw new Refusal('unauthorized', 'the API key is not known');
    if (ALLOWED[key.role].includes(access)) return key;
    throw new Refusal('forbidden', `this route needs ${access} access, which role ${key.role} does not have`);
  }
}
