export type ModelErrorCode = 'model_refused' | 'model_unavailable' | 'empty_reply' | 'context_overflow';

/** A call that failed for good. The message is short and free of secrets, so it may be stored and shown. */
export class ModelError extends Error {
  override readonly name = 'ModelError';

  constructor(
    readonly code: ModelErrorCode,
    message: string,
  ) {
    super(message);
  }
}
