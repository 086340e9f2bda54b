import type { ModelRef, Prices } from '#domain/model';
import { wireApi, type Provider } from './providers.js';
import type { ModelEntry } from './schema/models.js';

export const OFFLINE_MODEL: ModelRef = {
  provider: 'offline',
  id: 'scripted',
  api: 'scripted',
  contextWindow: 200_000,
  maxTokens: null,
  cost: null,
};

/** Turns the names that people and models write into models. */
export class ModelCatalog {
  private readonly aliases = new Map<string, string>();

  constructor(readonly providers: Map<string, Provider>) {}

  /** False when the alias is taken. */
  addAlias(alias: string, name: string): boolean {
    if (this.aliases.has(alias.toLowerCase())) return false;
    this.aliases.set(alias.toLowerCase(), name);
    return true;
  }

  /** By alias, `provider/id` or bare id. A bare id that no provider lists goes to `home`, if that takes any id. */
  find(written: string, home?: string): ModelRef | undefined {
    const name = this.aliases.get(written.trim().toLowerCase()) ?? written.trim();
    const slash = name.indexOf('/');
    if (slash >= 0) return this.on(name.slice(0, slash), name.slice(slash + 1)) ?? this.listed(name, home);
    return this.listed(name, home) ?? (home === undefined ? undefined : this.on(home, name));
  }

  on(providerName: string, id: string): ModelRef | undefined {
    const name = providerName.toLowerCase();
    if (name === OFFLINE_MODEL.provider) return id === OFFLINE_MODEL.id ? OFFLINE_MODEL : undefined;
    const provider = this.providers.get(name);
    if (!provider || id === '') return undefined;
    const entry = entryOf(provider, id);
    if (!entry && !provider.takesAnyModel) return undefined;
    return {
      provider: name,
      id: entry?.id ?? id,
      api: wireApi(entry?.api) ?? provider.api,
      contextWindow: entry?.contextWindow ?? provider.contextWindow,
      maxTokens: entry?.maxTokens ?? provider.maxTokens,
      cost: entry?.cost ? pricesOf(entry.cost) : null,
    };
  }

  /** What to write in place of a name that `find` does not know. */
  hint(name: string): string {
    const [providerName = ''] = name.toLowerCase().split('/');
    const ids = this.providers.get(providerName)?.models.map(({ id }) => id) ?? [];
    return ids.length > 0
      ? `"${providerName}" lists ${ids.join(', ')}`
      : `write provider/id with one of ${[...this.providers.keys()].join(', ')}, or add to models.providers`;
  }

  private listed(id: string, home: string | undefined): ModelRef | undefined {
    const owners = [...this.providers].filter(([, provider]) => entryOf(provider, id)).map(([name]) => name);
    const owner = owners.find((name) => name === home) ?? owners[0];
    return owner === undefined ? undefined : this.on(owner, id);
  }
}

function entryOf({ models }: Provider, id: string): ModelEntry | undefined {
  return models.find((model) => model.id === id) ?? models.find((model) => model.id.toLowerCase() === id.toLowerCase());
}

function pricesOf({ input = 0, output = 0, cacheRead, cacheWrite }: NonNullable<ModelEntry['cost']>): Prices {
  return { input, output, cacheRead: cacheRead ?? input, cacheWrite: cacheWrite ?? input };
}
