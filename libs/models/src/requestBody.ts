import type { ModelRef, ModelRequest } from '#domain/model';
import { wireFormats } from './wire/formats.js';

/** Exactly the JSON body that a model is sent. The scripted model, which has no wire, reads the request itself. */
export function requestBody(model: ModelRef, request: ModelRequest): object {
  if (model.api !== 'scripted') return wireFormats[model.api].body(model, request);
  const { shownImages, wireRevision, ...text } = request;
  return { model: model.id, ...text };
}
