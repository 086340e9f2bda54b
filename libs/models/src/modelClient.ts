import { clock } from '#clock/clock';
import type { InputKind } from '#config/catalog/modelFacts';
import type { Config, Credential } from '#config/config';
import { createProxyAgent } from '#config/proxyAgent';
import { modelName, type ModelRef, type ModelRequest } from '#domain/model';
import type { ModelChoice } from '#domain/settings';
import type { Setback } from '#domain/steps/providerWait';
import { shorten } from '#domain/text/quote';
import { REDACTED, redactCredentials } from '#domain/text/redact';
import { AttemptError } from './attemptError.js';
import type { AttemptUsage, MeteredReply } from './attemptUsage.js';
import { FAILURE_POLICIES } from './failurePolicy.js';
import { KeyCooldowns } from './keyCooldowns.js';
import { LocalServers } from './local/localServers.js';
import type { ServedLimits } from './local/probes.js';
import { ModelCooldowns } from './modelCooldowns.js';
import { ModelError } from './modelError.js';
import { estimateTokens, ReplyBuilder, type OnDelta } from './replyBuilder.js';
import { RetryPlan, type RetryMode } from './retryPlan.js';
import { sendRequest, type Call } from './sendRequest.js';
import { joinSetbacks, refusalOf, setbackAfter, setbackOf } from './setbacks.js';
import { sleep } from './sleep.js';
import type { Denial } from './traffic/admission.js';
import { ProviderGate, type TurnOutcome } from './traffic/providerGate.js';
import { LocalProviderStore, type ProviderStore } from './traffic/providerStore.js';

/** `credential` is a key's label, never its value. */
export interface Attempt {
  model: string;
  credential: string | null;
}

export interface CallOptions {
  agentId: string;
  models: ModelChoice;
  request: ModelRequest;
  signal: AbortSignal;
  /** Gives a model up at its first failure, once each key has been tried. */
  noWaits?: boolean;
  /**
   * Set by a caller that can come back after a `setback`: how long the call may wait here for a turn. Without it the call
   * waits for configured limits however long they take, and ignores what other calls have found.
   */
  patienceMs?: number;
  onDelta: OnDelta;
  /** Before each attempt. Deltas of earlier attempts are void. */
  onAttempt(attempt: Attempt): void;
  /** After each failed attempt that another will follow. */
  onRetry(failure: Attempt & { message: string }, usage: AttemptUsage): void;
}

export interface ModelDescription {
  /** With the window that a local server reports, unless the file sets one. */
  model: ModelRef;
  inputKinds: readonly InputKind[];
  /** The local server's own answer. Empty for any other. */
  served: ServedLimits;
}

interface FailedAttempt {
  error: AttemptError;
  report: Attempt & { message: string };
  usage: AttemptUsage;
  /** For how long the provider wants no request, with any key. */
  pauseMs?: number | null;
}

/** The gate did not let the call through. `after` is the failed attempt that it was to repeat. */
interface HeldBack {
  denial: Denial;
  after: FailedAttempt | undefined;
}

const MAX_CAUSE_CHARS = 600;

export class ModelClient {
  // No cap on connections, and no timeouts but each provider's own.
  private readonly dispatcher = createProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
  private readonly localServers = new LocalServers(this.dispatcher);
  private readonly keyCooldowns: KeyCooldowns;
  private readonly gate: ProviderGate;
  private readonly modelCooldowns = new ModelCooldowns();
  private closed = false;

  constructor(
    private readonly config: Pick<Config, 'providers' | 'modelFacts' | 'credentialsFor' | 'secrets'>,
    store: ProviderStore = new LocalProviderStore(),
  ) {
    this.keyCooldowns = new KeyCooldowns(store);
    this.gate = new ProviderGate(config, store);
  }

  /** One whole reply, through retries, keys and fallbacks. Rejects with a `ModelError` or the signal's reason. */
  async call(options: CallOptions): Promise<MeteredReply> {
    const { agentId } = options;
    const models = this.modelCooldowns.order(agentId, options.models);
    let setback: Setback | null = null;
    for (;;) {
      const model = models.shift() as ModelRef;
      const startedAt = clock.now();
      const outcome = await this.callModel(model, this.retryMode(model, models.length > 0, options), options);
      if ('denial' in outcome) {
        const { denial, after } = outcome;
        const own = after && setbackAfter(model, after.error.kind, after.report.message, denial.waitMs);
        setback = joinSetbacks(setback, own ?? setbackOf(model, denial));
        // A limit of the operator's own is no reason to answer with another model.
        if (models.length > 0 && !denial.isConfigured) continue;
        const kind = setback.reason === 'outage' ? 'unavailable' : 'rate_limited';
        throw new ModelError('model_unavailable', setback.message, { kind, usage: null, setback });
      }
      if (!('error' in outcome)) {
        this.modelCooldowns.clear(agentId, model);
        return outcome;
      }

      const { error, report, usage } = outcome;
      const { code, faultOf } = FAILURE_POLICIES[error.kind];
      if (faultOf === 'model') this.modelCooldowns.start(agentId, model, clock.now() - startedAt, error.retryAfterMs);
      const own = setbackAfter(model, error.kind, report.message, outcome.pauseMs ?? 0);
      if (own) setback = joinSetbacks(setback, own);
      if (faultOf === 'request') setback = null;
      if (faultOf === 'request' || models.length === 0) {
        throw new ModelError(code, report.message, { kind: error.kind, usage, setback });
      }
      options.onRetry(report, usage);
    }
  }

  /** What the model can take: by the file, else its server if that is local, else the catalog. */
  async describe(agentId: string, model: ModelRef, signal?: AbortSignal): Promise<ModelDescription> {
    const { providers, modelFacts } = this.config;
    const provider = providers.get(model.provider);
    const declared = modelFacts.declaredLimits(model);
    const key = this.config.credentialsFor(agentId, model.provider)[0]?.key ?? null;
    const served = provider ? await this.localServers.limitsOf({ model, provider, key }, signal) : {};
    const contextWindow = declared.contextWindow === undefined ? served.contextWindow : undefined;
    return {
      model: contextWindow ? { ...model, contextWindow } : model,
      inputKinds: declared.inputKinds ?? served.inputKinds ?? modelFacts.inputKinds(model),
      served,
    };
  }

  /** How many more calls to `provider/id` would be let through now, up to `most`. */
  roomFor(agentId: string, name: string, most: number): number {
    const [provider = '', ...id] = name.split('/');
    return this.gate.roomOn(this.gate.routeOf(agentId, { provider, id: id.join('/') }), most);
  }

  /** Drops every connection. Abort the calls in flight first. */
  close(): Promise<void> {
    this.closed = true;
    return this.dispatcher.destroy();
  }

  /** The transcript shows that the step before needed a fallback, also to a pod that did not see it fail. */
  private retryMode(model: ModelRef, hasFallback: boolean, options: CallOptions): RetryMode {
    const { agentId, models, request, noWaits, patienceMs } = options;
    if (noWaits) return 'noWaits';
    if (!hasFallback) return patienceMs === undefined ? 'last' : 'lastBeforeWait';
    const author = request.messages.findLast((message) => message.role === 'assistant')?.model;
    const fellBack = models.slice(models.indexOf(model) + 1).some((fallback) => modelName(fallback) === author);
    return fellBack || this.modelCooldowns.hasFailed(agentId, model) ? 'noWaits' : 'withFallback';
  }

  /** The reply, or why the model is given up. */
  private async callModel(
    chosen: ModelRef,
    mode: RetryMode,
    options: CallOptions,
  ): Promise<MeteredReply | FailedAttempt | HeldBack> {
    const { agentId, request, signal, patienceMs } = options;
    const { model, served } = await this.describe(agentId, chosen, signal);
    const provider = this.config.providers.get(model.provider);
    const call = { model, provider, served, request, signal };
    const plan = new RetryPlan(
      model.provider,
      this.config.credentialsFor(agentId, model.provider),
      this.keyCooldowns,
      mode,
    );
    const route = this.gate.routeOf(agentId, model);
    const turnRequest = { patienceMs, signal, estimateTokens: () => estimateTokens(JSON.stringify(request).length) };
    const began = performance.now();
    for (let failed: FailedAttempt | undefined; ;) {
      signal.throwIfAborted();
      const turn = await this.gate.enter(route, turnRequest);
      if (!('end' in turn)) return { denial: turn, after: failed };
      const outcome: TurnOutcome = {};
      let wait: number | null;
      try {
        const credential = plan.credential();
        const result = await this.attempt(call, credential, options);
        const { tokens } = 'error' in result ? result.usage : result;
        outcome.tokens = tokens.input + tokens.output;
        outcome.answered = !('error' in result) || FAILURE_POLICIES[result.error.kind].faultOf === 'request';
        if (!('error' in result)) return result;
        failed = result;
        const { error, report } = failed;
        wait = plan.after(error, credential);
        failed.pauseMs = plan.pauseAfter(error);
        if (this.closed || (turn.isProbe && wait !== 0)) wait = null;
        // A wait of 0 is a change of key, which is no trouble of the model's.
        if (patienceMs !== undefined && wait !== 0) {
          const looksDown = wait === null && !this.gate.hasAnsweredSince(route, began);
          outcome.refusal = refusalOf(error.kind, report.message, failed.pauseMs, looksDown);
        }
      } finally {
        turn.end(outcome);
      }
      if (wait === null) return failed;
      options.onRetry(failed.report, failed.usage);
      await sleep(wait, signal);
    }
  }

  private async attempt(
    call: Omit<Call, 'key'>,
    credential: Credential | undefined,
    options: CallOptions,
  ): Promise<MeteredReply | FailedAttempt> {
    const attempt = { model: modelName(call.model), credential: credential?.label ?? null };
    options.onAttempt(attempt);
    const reply = new ReplyBuilder(call.model, options.onDelta);
    try {
      await sendRequest(this.dispatcher, { key: credential?.key ?? null, ...call }, reply);
      return this.priced(reply.build());
    } catch (error) {
      call.signal.throwIfAborted();
      if (!(error instanceof AttemptError)) throw error;
      const report = { ...attempt, message: `${attempt.model}: ${this.redact(error.message, credential?.key)}` };
      return { error, report, usage: this.priced(reply.usage()) };
    }
  }

  /** Puts the rates that apply to this very call on its model, which is recorded with the reply. */
  private priced<Usage extends AttemptUsage>(usage: Usage): Usage {
    const cost = this.config.modelFacts.pricesFor(usage.model, usage.tokens.input);
    return { ...usage, model: { ...usage.model, cost } };
  }

  /** Secrets go before the cut, which could otherwise leave half of one. */
  private redact(cause: string, key = ''): string {
    const secrets = [key, ...this.config.secrets].filter(Boolean).sort((a, b) => b.length - a.length);
    const clean = redactCredentials(secrets.reduce((text, secret) => text.replaceAll(secret, REDACTED), cause));
    return shorten(clean.replace(/[\s\p{Cc}]+/gu, ' '), MAX_CAUSE_CHARS);
  }
}
