import { modelName, type ModelRef } from '#domain/model';
import type { ModelChoice } from '#domain/settings';
import { ConfigError } from './configError.js';
import type { Environment } from './environment.js';
import { endpointModel, fallbackModels } from './hermesEndpoint.js';
import { ModelCatalog, OFFLINE_MODEL } from './modelCatalog.js';
import { apiOfMode, resolveProviders } from './providers.js';
import type { ModelSection } from './schema/agents.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';

/** With no model configured, the first of these that has a key is used. */
const DEFAULT_MODELS = new Map([
  ['openai', 'gpt-6-luna'],
  ['anthropic', 'claude-sonnet-5-5'],
  ['openrouter', 'openai/gpt-6-luna'],
]);

/** Decides which model each key of the configuration means. */
export class ModelChoices {
  readonly catalog: ModelCatalog;
  /** For agents without a model of their own. `null` when nothing chose one. */
  readonly configured: ModelChoice | null;
  private readonly delegated = new Map<string, ModelRef | undefined>();

  constructor(
    private readonly file: FileConfig,
    private readonly env: Environment,
    private readonly source: Source,
  ) {
    this.catalog = new ModelCatalog(resolveProviders(file, env, source));
    for (const [name, { alias }] of Object.entries(file.agents?.defaults?.models ?? {})) {
      if (alias !== undefined && !this.catalog.addAlias(alias, name)) {
        source.fail(`agents.defaults.models.${name}.alias`, `"${alias}" is the alias of another model too`);
      }
    }
    this.configured = this.defaultChoice();
  }

  forAgent(section: ModelSection | undefined, key: string): ModelChoice {
    const inherited = this.configured ?? [OFFLINE_MODEL];
    if (section === undefined) return inherited;
    const defaultProvider = this.configured?.[0].provider ?? this.providerWithKey();
    const primary = section.primary === undefined ? inherited[0] : this.required(section.primary, key, defaultProvider);
    return this.withFallbacks(primary, section.fallbacks, key);
  }

  /** The agent's own `subagents.model`, else the default one in either dialect. `null` leaves it to the requester. */
  forChildren(section: ModelSection | undefined, key: string, parent: ModelRef): ModelChoice | null {
    const defaultKey = 'agents.defaults.subagents.model';
    const openClaw = this.optional(this.file.agents?.defaults?.subagents?.model, defaultKey, parent);
    const hermes = this.delegationModel(parent);
    this.source.singleValue({ [defaultKey]: openClaw?.[0], 'delegation.model': hermes });
    if (openClaw && this.file.delegation?.fallback_providers) {
      this.source.warn('delegation.fallback_providers', `is not used: set ${defaultKey}.fallbacks`);
    }
    return this.optional(section, key, parent) ?? openClaw ?? this.hermesChildren(hermes, parent);
  }

  forReview(parent: ModelRef): ModelChoice | null {
    const section = this.file.auxiliary?.review ?? {};
    const model = endpointModel({ key: 'auxiliary.review', section, parent }, this.catalog, this.source);
    return model ? [model] : null;
  }

  forSummaries(parent: ModelRef): ModelChoice | null {
    return this.optional(this.file.agents?.defaults?.compaction?.model, 'agents.defaults.compaction.model', parent);
  }

  private defaultChoice(): ModelChoice | null {
    const key = 'agents.defaults.model';
    const section = this.file.agents?.defaults?.model;
    const hermes = this.hermesModel();
    const defaultProvider = hermes?.provider ?? this.providerWithKey();
    const openClaw = section?.primary === undefined ? undefined : this.required(section.primary, key, defaultProvider);
    this.source.singleValue({ [key]: openClaw && modelName(openClaw), 'model.default': hermes && modelName(hermes) });
    const fromFile = hermes ?? openClaw;
    if (fromFile && this.env.OFFSHOOT_MODEL) this.source.warn('OFFSHOOT_MODEL', 'is not used: the file sets a model');
    const primary = fromFile ?? this.environmentModel();
    if (!primary) return null;
    const { fallback_providers, fallback_model } = this.file;
    return [
      ...this.withFallbacks(primary, section?.fallbacks, key),
      ...fallbackModels({ fallback_providers, fallback_model }, this.catalog, this.source),
    ];
  }

  /** `delegation.fallback_providers` replaces the fallbacks that a child would inherit, also when it is empty. */
  private hermesChildren(model: ModelRef | undefined, parent: ModelRef): ModelChoice | null {
    const entries = this.file.delegation?.fallback_providers;
    const fallbacks = fallbackModels({ 'delegation.fallback_providers': entries }, this.catalog, this.source);
    const changesFallbacks = entries !== undefined && (fallbacks.length > 0 || (this.configured?.length ?? 0) > 1);
    return model || changesFallbacks ? [model ?? parent, ...fallbacks] : null;
  }

  private hermesModel(): ModelRef | undefined {
    const block = this.file.model ?? {};
    const name = this.source.singleValue({ 'model.default': block.default, 'model.model': block.model });
    const declared = name === undefined ? undefined : this.reachable(name);
    const provider = declared?.provider ?? this.providerWithKey() ?? 'openrouter';
    const parent = { provider, id: this.env.OFFSHOOT_MODEL };
    const section = { ...block, model: name };
    const model = endpointModel({ key: 'model', section, parent }, this.catalog, this.source);
    const own = model && this.catalog.providers.get(model.provider);
    if (!model || !own) return model;
    // Children that name only a model go to this provider, and must speak to it in the same way.
    own.api = apiOfMode(block.api_mode) ?? own.api;
    own.declaresApi ||= block.api_mode !== undefined;
    own.headers = { ...own.headers, ...block.default_headers };
    this.catalog.override(model, { contextWindow: block.context_length, maxTokens: block.max_tokens });
    return this.catalog.on(model.provider, model.id, apiOfMode(block.api_mode));
  }

  private environmentModel(): ModelRef | undefined {
    const provider = this.providerWithKey();
    const name = this.env.OFFSHOOT_MODEL;
    if (name === undefined) return provider ? this.catalog.on(provider, DEFAULT_MODELS.get(provider) ?? '') : undefined;
    const model = this.reachable(name) ?? (provider ? this.catalog.on(provider, name) : this.catalog.find(name));
    if (model) return model;
    throw new ConfigError(null, [
      `OFFSHOOT_MODEL: no provider has "${name}"; write provider/id, or set OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENROUTER_API_KEY`,
    ]);
  }

  /** `anthropic/…` means Anthropic only when there is a key for it: it is also how OpenRouter names models. */
  private reachable(name: string): ModelRef | undefined {
    const model = this.catalog.find(name);
    const provider = model && this.catalog.providers.get(model.provider);
    return provider?.keyVariable && provider.keys.length === 0 ? undefined : model;
  }

  private providerWithKey(): string | undefined {
    const withKey = [...DEFAULT_MODELS.keys()].find((name) => this.catalog.providers.get(name)?.keys.length);
    return withKey ?? (this.env.OPENAI_BASE_URL && this.env.OFFSHOOT_MODEL ? 'openai' : undefined);
  }

  private delegationModel(parent: ModelRef): ModelRef | undefined {
    const name = modelName(parent);
    if (!this.delegated.has(name)) {
      const section = this.file.delegation ?? {};
      this.delegated.set(name, endpointModel({ key: 'delegation', section, parent }, this.catalog, this.source));
    }
    return this.delegated.get(name);
  }

  private required(name: string, key: string, defaultProvider: string | undefined): ModelRef {
    return (
      this.catalog.find(name, defaultProvider) ??
      this.source.fail(key, `no provider has "${name}"; ${this.catalog.hint(name)}`)
    );
  }

  private optional(section: ModelSection | undefined, key: string, parent: ModelRef): ModelChoice | null {
    if (section === undefined) return null;
    const [primary] = section.primary === undefined ? [parent] : this.known([section.primary], key, parent.provider);
    return primary ? this.withFallbacks(primary, section.fallbacks, key) : null;
  }

  private withFallbacks(primary: ModelRef, names: readonly string[] | undefined, key: string): ModelChoice {
    return [primary, ...this.known(names ?? [], `${key}.fallbacks`, primary.provider)];
  }

  private known(names: readonly string[], key: string, defaultProvider: string): ModelRef[] {
    return names.flatMap((name) => {
      const model = this.catalog.find(name, defaultProvider);
      if (!model) this.source.warn(key, `no provider has "${name}", so it is skipped`);
      return model ?? [];
    });
  }
}
