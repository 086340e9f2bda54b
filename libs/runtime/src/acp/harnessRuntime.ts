import type { Config } from '#config/config';
import { createRedactor, type Redactor } from '#config/redact';
import { Fenced } from '#domain/refusal';
import { recordFailedAttempt, recordReply } from '#domain/steps/recordReply';
import type { OpenCall } from '#domain/runs/run';
import type { AcpRuntime } from '#domain/runs/runSpec';
import type { Directive, Step } from '#domain/steps/advance';
import { failure } from '#domain/steps/nextMove';
import type { HarnessUpdate } from '#domain/steps/stepEvents';
import { endOwnRun, note, recordHarnessUpdate } from '#domain/steps/steps';
import { quote, shorten } from '#domain/text/quote';
import { NO_USAGE } from '#domain/usage';
import { checkOutput } from '../checkOutput.js';
import { ClaimedRun } from '../claimedRun.js';
import type { Runtime, Site } from '../runtime.js';
import type { Harness, HarnessReply } from './harness.js';
import { HarnessPermissions } from './harnessPermissions.js';
import { openHarness } from './openHarness.js';

/** A run that an outside harness carries out. Each step is one prompt, with all the tool use that follows from it. */
export class HarnessRuntime implements Runtime {
  readonly resumable = false;
  private harness: Harness | undefined;
  private readonly killing = new AbortController();
  private readonly redact: Redactor;

  constructor(
    private readonly config: Config,
    private readonly permissions: HarnessPermissions,
    private readonly claimed: ClaimedRun,
    private readonly spec: AcpRuntime,
    private readonly site: Site,
    /** The harness's session from an earlier claim of this run. */
    private readonly sessionId: string | null,
  ) {
    this.redact = createRedactor(config.secrets);
    // An open harness is first asked to cancel. One that is still starting can only be killed.
    claimed.interrupted.addEventListener('abort', () => this.harness ?? this.killing.abort());
  }

  async takeStep({ inputs }: Step): Promise<Directive> {
    const { claimed } = this;
    let reply: HarnessReply;
    try {
      this.harness ??= await this.open();
      reply = await this.harness.prompt(inputs.map(({ text }) => text).join('\n\n'), claimed.interrupted);
    } catch (error) {
      claimed.halted.throwIfAborted();
      if (error instanceof Fenced) throw error;
      const ending = failure('harness_failed', shorten(this.redact((error as Error).message), 2000));
      return claimed.write((d, claim) => endOwnRun(d, claim, ending));
    } finally {
      claimed.tool = null;
    }
    claimed.halted.throwIfAborted();
    const text = this.redact(reply.text);
    const { stopReason, tokens } = reply;
    if (!claimed.interrupted.aborted && (stopReason === 'refusal' || stopReason === 'cancelled' || !text)) {
      const ending = failure('harness_failed', `the harness gave no answer: it stopped with ${quote(stopReason, 100)}`);
      return claimed.write((d, claim) => {
        if (tokens) recordFailedAttempt(d, claim, { model: null, tokens });
        return endOwnRun(d, claim, ending);
      });
    }
    const outputCheck = await checkOutput(claimed.run, text);
    const finish = stopReason === 'max_tokens' || stopReason === 'max_turn_requests' ? 'length' : 'stop';
    return claimed.write((d, claim) =>
      recordReply(d, claim, {
        model: null,
        text,
        thinking: [],
        calls: [],
        finish,
        tokens: tokens ?? NO_USAGE,
        outputCheck,
      }),
    );
  }

  runCall({ name }: OpenCall): Promise<Directive> {
    return Promise.reject(new Error(`a harness runs its own tools, yet a call to ${name} is open`));
  }

  async close(): Promise<void> {
    await this.harness?.close();
  }

  private async open(): Promise<Harness> {
    const { config, claimed, spec } = this;
    const command = config.harnesses.get(spec.harness);
    if (!command) throw new Error(`${spec.harness} is no longer in acp.agents`);
    const harness = await openHarness({
      command,
      folder: this.site.folder,
      model: spec.model,
      resumeSessionId: this.sessionId ?? spec.resumeSessionId,
      passEnv: config.tools.passEnv,
      signal: this.killing.signal,
      onProgress: () => claimed.progress(),
      redact: this.redact,
      onUpdate: (update) => this.record(update),
      askPermission: (request, canAllowOnce) =>
        this.permissions.permit(claimed, request, this.site.folder, canAllowOnce),
    });
    this.harness = harness;
    const opened = { harnessSessionId: harness.sessionId, warnings: harness.warnings };
    await claimed.write((d, claim) => note(d, claim, 'harness.opened', opened));
    return harness;
  }

  private record(update: HarnessUpdate): void {
    this.claimed.tool = update.kind === 'tool' ? shorten(update.text, 80) : null;
    this.claimed.writeInBackground((d, claim) => recordHarnessUpdate(d, claim, update));
  }
}
