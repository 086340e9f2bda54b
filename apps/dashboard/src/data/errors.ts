import { hasCode } from '#client/errors';

/** Without the client's words for programmers. */
export const explain = (error: Error): string =>
  hasCode(error, 'unreachable') ? 'The server does not answer.' : error.message;
