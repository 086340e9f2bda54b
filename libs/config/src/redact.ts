import { REDACTED } from '#domain/text/redact';

/** Shorter values, such as the password `postgres`, are ordinary words too: hiding them would garble output. */
const MIN_SECRET_LENGTH = 10;

export type Redactor = (text: string) => string;

export function createRedactor(secrets: readonly string[]): Redactor {
  // Longest first, because one secret may contain another.
  const hidden = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH).sort((a, b) => b.length - a.length);
  return (text) => hidden.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}

/** Also hides the secrets that a later reload brings. */
export const redactorOf =
  (config: { readonly secrets: readonly string[] }): Redactor =>
  (text) =>
    createRedactor(config.secrets)(text);
