import { randomUUID } from 'node:crypto';
import { request as httpRequest, type OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { Webhook } from 'standardwebhooks';
import type { HttpChannelConfig } from '#config/config';
import type { Channel } from './channel.js';

/** Posts each message to the operator's URL, signed as Standard Webhooks specifies. */
export function httpChannel(config: HttpChannelConfig): Channel {
  const url = new URL(config.url);
  const signer = new Webhook(config.secret);
  return {
    async deliver({ id, type, sessionKey, route, data }, signal) {
      const body = JSON.stringify({ type, sessionKey, route, data });
      const now = new Date();
      const headers = {
        'content-type': 'application/json',
        'user-agent': 'offshoot',
        'webhook-id': id,
        'webhook-timestamp': Math.floor(now.getTime() / 1000),
        'webhook-signature': signer.sign(id, now, body),
      };
      const status = await post(url, headers, body, signal);
      if (status >= 300 && status < 400) throw new Error(`The receiver answered ${status}; redirects are not followed`);
      if (status < 200 || status >= 300) throw new Error(`The receiver answered ${status}`);
    },
    // The receiver learns of a thread from the route of its first message.
    openThread: () => Promise.resolve(randomUUID()),
  };
}

/** Resolves with the status. A URL can hold a secret, so errors never quote it. */
function post(url: URL, headers: OutgoingHttpHeaders, body: string, signal: AbortSignal): Promise<number> {
  const request = url.protocol === 'https:' ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers, signal }, (response) => {
      resolve(response.statusCode ?? 0);
      // A body that came with the head leaves the connection fit for reuse. One that is still coming may never end.
      response.resume();
      setImmediate(() => response.complete || response.destroy());
    })
      .on('error', (error: NodeJS.ErrnoException) => {
        const cause = signal.aborted ? 'did not answer in time' : `could not be reached (${error.code ?? error.name})`;
        reject(new Error(`The receiver ${cause}`));
      })
      .end(body);
  });
}
