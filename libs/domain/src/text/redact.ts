export const REDACTED = '[redacted]';

// Every pattern begins with a literal, and what follows either is bounded or succeeds once it has read far.
// That keeps the time linear.
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(?:-----END [A-Z ]{1,50}-----|$)/g;

const KNOWN_TOKEN = new RegExp(
  `(?:(?<![\\w-])|(?<=\\\\[nrt]))(?:${[
    /sk-[\w-]{16}[\w-]*/,
    /(?:[sr]k_(?:live|test)|gh[pousr]|github_pat|gsk|whsec)_[\w+/=]{16}[\w+/=]*/,
    /(?:hf|npm)_[A-Za-z\d]{30}[A-Za-z\d]*/,
    /(?:xox[abeprs]|xapp|glpat|xai|pplx)-[\w-]{16}[\w-]*/,
    /AIza[\w-]{30}[\w-]*/,
    /A[KS]IA[A-Z\d]{16}\b/,
    /eyJ[\w-]{8}[\w-]*\.[\w-]+\.[\w-]*/,
  ]
    .map((pattern) => pattern.source)
    .join('|')})`,
  'g',
);

/** Each keeps its first group, which says what the secret was. */
const LABELLED_SECRETS = [
  /(authorization\\?["']?[ \t]{0,8}[:=][ \t]{0,8}\\?["']?(?:bearer|basic|token) {1,8})[\w.~+/=-]+/gi,
  /(\bBearer {1,8})[\w.~+/=-]{16}[\w.~+/=-]*/g,
  /(:\/\/[^\s:/@]{0,256}:)[^\s/@]{1,256}(?=@)/g,
];

const SECRET_NAME = /(?:api[_-]?key|(?:access|secret|private)[_-]?key|secret|token|password|passwd)/.source;
const ASSIGNED = `${SECRET_NAME}\\\\?["']?[ \\t]{0,8}[:=][ \\t]{0,8}`;
const QUOTED_VALUE = new RegExp(`(${ASSIGNED}\\\\?["'])[^"'\\\\\\n]+`, 'gi');
const BARE_VALUE = new RegExp(`(${ASSIGNED}|--${SECRET_NAME} )(?![=[{])[^\\s"'\\\\,;&]{6}[^\\s"'\\\\,;&]*`, 'gi');

/** Hides what looks like a credential. It goes by shape, so a secret with no telling prefix or label gets through. */
export function redactCredentials(text: string): string {
  return [...LABELLED_SECRETS, QUOTED_VALUE, BARE_VALUE].reduce(
    (result, pattern) => result.replace(pattern, `$1${REDACTED}`),
    text.replace(PRIVATE_KEY, REDACTED).replace(KNOWN_TOKEN, REDACTED),
  );
}
