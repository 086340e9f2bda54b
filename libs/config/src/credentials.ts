import { existsSync } from 'node:fs';
import { join } from 'node:path';
import memoize from 'memoize';
import { z } from 'zod';
import type { Config, Credential } from './config.js';
import { parseFile } from './configFile.js';
import { declaredAgents } from './declaredAgents.js';
import type { Provider } from './providers.js';
import { orBlank, secret, text } from './schema/fields.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';
import { validate } from './validate.js';
import { expandVariables } from './variables.js';

const profileStore = z.object({
  profiles: z.record(
    z.string(),
    z.object({
      type: text.default('api_key'),
      provider: text.toLowerCase(),
      key: orBlank(secret).optional(),
      keyRef: secret.optional(),
      token: orBlank(secret).optional(),
      tokenRef: secret.optional(),
    }),
  ),
});

interface Profile extends Credential {
  id: string;
  provider: string;
}

export interface Credentials {
  credentialsFor: Config['credentialsFor'];
  all: readonly Credential[];
}

/** An agent's own profiles, then the main agent's that it does not replace, then the provider's keys. */
export function resolveCredentials(
  file: FileConfig,
  where: { dataDir: string; agentIds: readonly string[]; mainAgentId: string },
  providers: ReadonlyMap<string, Provider>,
  source: Source,
): Credentials {
  const stores = new Map(
    where.agentIds.map((id) => {
      const agentDir = declaredAgents(file).find((agent) => agent.id === id)?.section.agentDir;
      const folder = agentDir === undefined ? join(where.dataDir, 'agents', id, 'agent') : source.path(agentDir);
      return [id, readProfiles(join(folder, 'auth-profiles.json'), id, source)];
    }),
  );
  const orders = new Map(Object.entries(file.auth?.order ?? {}).map(([name, ids]) => [name.toLowerCase(), ids]));

  const credentialsFor = (agentId: string, provider: string): readonly Credential[] => {
    const own = stores.get(agentId) ?? [];
    const inherited = (stores.get(where.mainAgentId) ?? []).filter(({ id }) => !own.some((mine) => mine.id === id));
    const usable = [...own, ...inherited].filter((profile) => profile.provider === provider);
    const ordered = orders.get(provider)?.flatMap((id) => usable.filter((profile) => profile.id === id)) ?? usable;
    return [...ordered, ...(providers.get(provider)?.keys ?? [])]
      .filter(({ key }, index, pool) => pool.findIndex((other) => other.key === key) === index)
      .map(({ label, key }) => ({ label, key }));
  };
  return {
    credentialsFor: memoize(credentialsFor, { cacheKey: (names) => names.join(' ') }),
    all: [...stores.values(), ...[...providers.values()].map(({ keys }) => keys)].flat(),
  };
}

function readProfiles(path: string, agentId: string, source: Source): Profile[] {
  if (!existsSync(path)) return [];
  const { profiles } = validate(profileStore, expandVariables(parseFile(path).data, source), path);
  return Object.entries(profiles).flatMap(([id, profile]) => {
    const key = profile.keyRef ?? profile.key ?? profile.tokenRef ?? profile.token;
    if (key !== undefined) return { id, provider: profile.provider, label: `profile ${id} of agent ${agentId}`, key };
    source.warn(path, `the ${profile.type} profile "${id}" has no key or token, so it is skipped`);
    return [];
  });
}
