import { setImmediate as nextTick } from 'node:timers/promises';
import {
  client,
  methods,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type Usage,
} from '@agentclientprotocol/sdk/unstable';
import type { TokenCounts } from '#domain/model';
import type { Harness, HarnessOptions, HarnessReply } from './harness.js';
import { HarnessConnection } from './harnessConnection.js';
import { startSession } from './session.js';
import { Turn } from './turn.js';

const START_SECONDS = 60;
const CANCEL_SECONDS = 30;
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

export class AcpHarness implements Harness {
  sessionId = '';
  warnings: string[] = [];
  private readonly connection: HarnessConnection;
  /** Absent between prompts, so that the history which a loaded session replays is not reported again. */
  private current: { turn: Turn; cancel: AbortSignal; cancelled: Promise<false> } | undefined;

  constructor(private readonly options: HarnessOptions) {
    const app = client({ name: 'offshoot' })
      .onNotification(methods.client.session.update, ({ params }) => {
        options.onProgress();
        if (params.sessionId === this.sessionId) this.current?.turn.accept(params.update);
      })
      .onRequest(methods.client.session.requestPermission, ({ params }) => this.decide(params));
    this.connection = new HarnessConnection(app, options);
  }

  async start(): Promise<void> {
    const giveUp = (): void => void this.connection.end(`did not open a session within ${START_SECONDS} s`);
    const timer = setTimeout(giveUp, START_SECONDS * 1000);
    try {
      const session = await this.connection.awaitOrExplain(
        'could not open a session',
        startSession(this.connection.agent, this.options),
      );
      this.sessionId = session.sessionId;
      this.warnings = session.warnings;
      await nextTick();
    } catch (error) {
      await this.close();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async prompt(text: string, cancel: AbortSignal): Promise<HarnessReply> {
    if (this.current) throw new Error('The harness is still answering an earlier prompt');
    if (cancel.aborted) return { text: '', stopReason: 'cancelled', tokens: null };
    const { sessionId, connection } = this;
    const turn = new Turn((update) => this.options.onUpdate(update), this.options.redact);
    const answered = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const cancelled = new Promise<false>((resolve) => {
      const onCancel = (): void => {
        connection.agent.notify(methods.agent.session.cancel, { sessionId }).catch(() => {});
        timer = setTimeout(
          () => void connection.end(`ignored a cancel for ${CANCEL_SECONDS} s`),
          CANCEL_SECONDS * 1000,
        );
        resolve(false);
      };
      cancel.addEventListener('abort', onCancel, { signal: answered.signal });
    });
    this.current = { turn, cancel, cancelled };
    try {
      const request = connection.agent.request(methods.agent.session.prompt, {
        sessionId,
        prompt: [{ type: 'text', text }],
      });
      // The SDK hands over a response sooner than the updates that came just before it.
      const { stopReason, usage } = await connection.awaitOrExplain('failed', request).finally(nextTick);
      return { text: turn.text, stopReason, tokens: usage ? tokensOf(usage) : null };
    } catch (error) {
      // Some harnesses answer a cancel with their own abort error.
      if (cancel.aborted && !this.options.signal.aborted)
        return { text: turn.text, stopReason: 'cancelled', tokens: null };
      throw error;
    } finally {
      answered.abort();
      clearTimeout(timer);
      this.current = undefined;
      turn.flush();
    }
  }

  close(): Promise<void> {
    return this.connection.end('was closed');
  }

  private async decide({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    if (!this.current || this.current.cancel.aborted) return CANCELLED;
    const { turn, cancel, cancelled } = this.current;
    this.options.onProgress();
    // Never `allow_always`: the harness would stop asking, and so get round the policy.
    const canAllowOnce = options.some(({ kind }) => kind === 'allow_once');
    const granted = await Promise.race([
      cancelled,
      this.options.askPermission(turn.noteCall(toolCall), canAllowOnce).catch(() => false),
    ]);
    const kinds = granted ? ['allow_once'] : ['reject_once', 'reject_always'];
    const [chosen] = kinds.flatMap((kind) => options.filter((option) => option.kind === kind));
    return chosen && !cancel.aborted ? { outcome: { outcome: 'selected', optionId: chosen.optionId } } : CANCELLED;
  }
}

function tokensOf({ inputTokens, outputTokens, totalTokens, ...usage }: Usage): TokenCounts {
  const cacheRead = usage.cachedReadTokens ?? 0;
  const cacheWrite = usage.cachedWriteTokens ?? 0;
  const thinking = usage.thoughtTokens ?? 0;
  // Harnesses differ on whether the input includes cached tokens, and the output thinking. The total tells.
  const rest = totalTokens - inputTokens - outputTokens;
  const output = outputTokens + (rest === thinking || rest >= thinking + cacheRead + cacheWrite ? thinking : 0);
  const withCache = inputTokens + cacheRead + cacheWrite;
  return {
    input: totalTokens >= withCache + output ? withCache : inputTokens,
    output,
    cacheRead,
    cacheWrite,
  };
}
