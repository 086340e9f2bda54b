import { Injectable } from '@nestjs/common';
import { CHARS_PER_TOKEN } from '#domain/announcements/announcement';
import type { ModelRequest } from '#domain/model';
import type { NativeRuntime } from '#domain/runs/runSpec';
import type { ModelChoice } from '#domain/settings';
import { cutMiddle } from '#domain/text/quote';
import { visibleText } from '#domain/text/sanitise';
import type { ContextCut } from '#domain/transcript/contextEvents';
import { canPage } from '#domain/transcript/outputPath';
import { estimateTokens, planCut } from '#domain/transcript/planCut';
import { recordCut, recordSummary, summaryModels } from '#domain/transcript/recordCut';
import { SUMMARY_SYSTEM, summaryRequest, summarySource, type SummarySource } from '#domain/transcript/summaryRequest';
import { cutBoundary, Transcript } from '#domain/transcript/transcript';
import type { MeteredReply } from '#models/attemptUsage';
import { ModelError } from '#models/modelError';
import { ClaimedRun } from '../claimedRun.js';
import type { ContextWindow, Excess } from './contextWindow.js';
import { ModelCaller } from './modelCaller.js';

const MIN_REQUEST_CHARS = 2000;
// Fewer than would fit: models overrun a word limit, and what is past the limit in tokens is cut.
const WORDS_PER_TOKEN = 0.5;

interface SummaryJob {
  models: ModelChoice;
  window: ContextWindow;
  source: SummarySource;
  notes: string | undefined;
  maxTokens: number;
}

/** Cuts a transcript to fit its model's window, and has a model summarise what goes. */
@Injectable()
export class Compactor {
  constructor(private readonly modelCaller: ModelCaller) {}

  /** Answers whether anything could be cut. */
  async cut(
    claimed: ClaimedRun,
    spec: NativeRuntime,
    window: ContextWindow,
    transcript: Transcript,
    excess: Excess,
  ): Promise<boolean> {
    const models = await claimed.write((d, claim) => summaryModels(d, claim, spec));
    const growth = models ? Math.max(0, excess.summaryTokens - estimateTokens(transcript.cut?.summary?.text ?? '')) : 0;
    const shortfall = { wanted: excess.wanted + growth, needed: excess.needed + growth };
    const planned = planCut(transcript, shortfall, canPage(claimed.claim.prompt));
    if (!planned) return false;

    let cut: ContextCut = planned;
    const source = summarySource(transcript, planned);
    const removesMore = cutBoundary(planned) > cutBoundary(transcript.cut);
    if (models && removesMore && source.steps.length > 0) {
      const job = { models, window, source, notes: planned.summary?.text, maxTokens: excess.summaryTokens };
      const made = await this.summarise(claimed, job);
      cut =
        'text' in made
          ? { ...planned, summary: { text: made.text, before: cutBoundary(planned) } }
          : { ...planned, summaryError: made.error };
    }
    await claimed.write((d, claim) => recordCut(d, claim, cut));
    return true;
  }

  /** Each piece of the history is folded into the notes from the piece before. */
  private async summarise(claimed: ClaimedRun, job: SummaryJob): Promise<{ text: string } | { error: string }> {
    const { models, window, maxTokens } = job;
    const { model } = await this.modelCaller.describe(claimed, models[0]);
    const summaryWords = Math.floor(maxTokens * WORDS_PER_TOKEN);
    let requestChars = Math.max(
      MIN_REQUEST_CHARS,
      window.roomIn(model) * CHARS_PER_TOKEN * 0.9 - SUMMARY_SYSTEM.length,
    );
    let { source, notes } = job;
    for (;;) {
      const { request, rest } = summaryRequest(source, notes, { requestChars, summaryWords });
      // A run that left later would pay for the earlier pieces again.
      const reply = await (source === job.source
        ? this.askOrLeave(claimed, models, request)
        : this.ask(claimed, models, request));
      if (reply instanceof ModelError) {
        requestChars = Math.min(requestChars, request.length) / 2;
        if (reply.code === 'context_overflow' && requestChars >= MIN_REQUEST_CHARS) continue;
        return { error: reply.message };
      }
      const { text, tokens } = reply;
      const call = { model: reply.model, system: SUMMARY_SYSTEM, request, text, tokens };
      const spent = await claimed.write((d, claim) => recordSummary(d, claim, call));
      notes = cutMiddle(visibleText(text), maxTokens * CHARS_PER_TOKEN);
      if (!notes) return { error: 'the model wrote no summary' };
      if (rest.length === 0) return { text: notes };
      if (spent) return { error: spent };
      source = { ...source, steps: rest };
    }
  }

  /**
   * At a rate limit it throws, so that the run waits without a slot and then plans the cut anew. A run that has waited
   * so asks in place: a summary that is never to be had must neither end it nor keep it going round.
   */
  private async askOrLeave(claimed: ClaimedRun, models: ModelChoice, text: string): Promise<MeteredReply | ModelError> {
    if (!claimed.canWaitForProvider || claimed.run.providerWait) return this.ask(claimed, models, text);
    const reply = await this.ask(claimed, models, text, true);
    if (!(reply instanceof ModelError) || !reply.setback) return reply;
    if (reply.setback.reason !== 'outage') throw reply;
    return this.ask(claimed, models, text);
  }

  private ask(
    claimed: ClaimedRun,
    models: ModelChoice,
    text: string,
    mayLeave = false,
  ): Promise<MeteredReply | ModelError> {
    const request: ModelRequest = {
      system: SUMMARY_SYSTEM,
      messages: [{ role: 'user', text }],
      ephemeral: null,
      tools: [],
      toolChoice: 'none',
      thinking: 'off',
    };
    return this.modelCaller
      .call(claimed, { type: 'native', models, thinking: 'off' }, null, request, mayLeave)
      .catch((error: unknown) => {
        if (error instanceof ModelError) return error;
        throw error;
      });
  }
}
