import pRetry from 'p-retry';
import type { StoredImage } from '#domain/files/file';
import { CANNOT_SEE, countThatFit, imagesIn, imageTokens, newest, notShown } from '#domain/files/images';
import { modelName, type Message, type ModelRef, type ShownImages } from '#domain/model';
import type { NativeRuntime } from '#domain/runs/runSpec';
import { note } from '#domain/steps/steps';
import type { CallResult } from '#domain/steps/recordResult';
import { ImageLoader } from '#files/imageLoader';
import { TreeFiles } from '#files/treeFiles';
import type { ToolImage } from '#tools/tool';
import { ClaimedRun } from '../claimedRun.js';
import { ModelCaller } from './modelCaller.js';

const MAX_IMAGES_PER_RESULT = 20;
/** About half a minute in all, for a file store that is briefly away. */
const LOAD_RETRIES = 5;

/** Stores the images of a run's tool results, and chooses those that each request shows. */
export class RunImages {
  constructor(
    private readonly files: TreeFiles,
    private readonly loader: ImageLoader,
    private readonly modelCaller: ModelCaller,
    private readonly claimed: ClaimedRun,
    private readonly spec: NativeRuntime,
  ) {}

  /** A tool asks, and its result must not be lost to a hand-over that begins meanwhile. */
  async canBeSeen(): Promise<boolean> {
    return (await this.modelsThatSee(this.claimed.halted)).length > 0;
  }

  /** A tool result's text and stored images. One that cannot be shown becomes a note, as the tool's work is done. */
  async store(text: string, given: readonly ToolImage[]): Promise<Pick<CallResult, 'text' | 'images'>> {
    const canBeSeen = await this.canBeSeen();
    const lines = [text];
    const images: StoredImage[] = [];
    for (const image of given.slice(0, MAX_IMAGES_PER_RESULT)) {
      const stored = canBeSeen ? await this.storeOne(image) : { problem: CANNOT_SEE };
      if ('problem' in stored) lines.push(notShown(image.name, stored.problem));
      else images.push(stored);
    }
    if (given.length > MAX_IMAGES_PER_RESULT)
      lines.push(`[Images after the first ${MAX_IMAGES_PER_RESULT} are not shown.]`);
    return { text: lines.join('\n'), ...(images.length > 0 && { images }) };
  }

  /** What the images of a request take of the first model's window. */
  async tokensIn(messages: readonly Message[]): Promise<number> {
    const images = imagesIn(messages);
    return imageTokens(newest(images, (await this.countsFor(images))[modelName(this.spec.models[0])]));
  }

  /** The choice depends on today's catalog and limits, so it is recorded for the request to be rebuilt. */
  async show(step: number, messages: readonly Message[]): Promise<ShownImages | undefined> {
    const { claimed } = this;
    const images = imagesIn(messages);
    const counts = await this.countsFor(images);
    if (Object.keys(counts).length === 0) return undefined;
    await claimed.write((d, claim) => note(d, claim, 'images.shown', { step, counts }));
    const load = (): Promise<ShownImages> =>
      claimed.retryDuringOutage(() => this.loader.load(claimed.ref.tenant, images, counts));
    return claimed.withoutStallCheck(pRetry(load, { retries: LOAD_RETRIES, signal: claimed.interrupted }));
  }

  private async countsFor(images: readonly StoredImage[]): Promise<Record<string, number>> {
    const models = images.length > 0 ? await this.modelsThatSee(this.claimed.interrupted) : [];
    return Object.fromEntries(models.map((model) => [modelName(model), countThatFit(images, model)]));
  }

  private async modelsThatSee(signal: AbortSignal): Promise<ModelRef[]> {
    const described = await Promise.all(
      this.spec.models.map((model) => this.modelCaller.describe(this.claimed, model, signal)),
    );
    return described.filter(({ inputKinds }) => inputKinds.includes('image')).map(({ model }) => model);
  }

  private storeOne({ name, bytes }: ToolImage): Promise<StoredImage | { problem: string }> {
    const { claimed } = this;
    return claimed
      .retryDuringOutage(() => this.files.saveImage(claimed.ref, name, bytes))
      .catch((error: Error) => ({ problem: error.message }));
  }
}
