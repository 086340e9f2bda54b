import { Refusal } from '#domain/refusal';

/** A check to make between the pages of a long read. It ends the read once its client has gone. */
export const whileWanted = (signal: AbortSignal) => (): void => {
  if (signal.aborted) throw new Refusal('unavailable', 'the client left before the answer was ready');
};
