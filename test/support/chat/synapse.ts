import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { launch, onFreePort, untilUp } from '../processes.js';
import { scratch } from '../scratch.js';
import { UPLOAD_LIMIT, type Homeserver } from './homeserver.js';

const UNLIMITED = { per_second: 1000, burst_count: 1000 };

/** It federates with nobody and reports nothing. People's rate limits are off, since the tests write for them. */
const settings = (port: number) => ({
  server_name: 'localhost',
  report_stats: false,
  trusted_key_servers: [],
  federation_domain_whitelist: [],
  listeners: [{ port, bind_addresses: ['127.0.0.1'], type: 'http', resources: [{ names: ['client'] }] }],
  database: { name: 'sqlite3', args: { database: 'homeserver.db' } },
  signing_key_path: 'signing.key',
  macaroon_secret_key: randomBytes(16).toString('hex'),
  enable_registration: true,
  enable_registration_without_verification: true,
  max_upload_size: UPLOAD_LIMIT,
  bcrypt_rounds: 4,
  presence: { enabled: false },
  rc_message: UNLIMITED,
  rc_registration: UNLIMITED,
  rc_room_creation: UNLIMITED,
  rc_joins: { local: UNLIMITED },
  rc_invites: { per_room: UNLIMITED, per_user: UNLIMITED, per_issuer: UNLIMITED },
});

/** `program` is the `synapse_homeserver` of PyPI's `matrix-synapse`. */
export function startSynapse(program: string): Promise<Homeserver> {
  return onFreePort(async (port) => {
    const [cwd, url] = [scratch(), `http://127.0.0.1:${port}`];
    writeFileSync(join(cwd, 'homeserver.yaml'), JSON.stringify(settings(port)));
    await promisify(execFile)(program, ['-c', 'homeserver.yaml', '--generate-keys'], { cwd });
    const synapse = launch(program, ['-c', 'homeserver.yaml'], { cwd });
    await untilUp(synapse, 'Synapse', async () => (await fetch(`${url}/health`).catch(() => null))?.ok ?? false);

    const register = async (username: string): Promise<string> => {
      const body = JSON.stringify({ username, password: 'password', auth: { type: 'm.login.dummy' } });
      const response = await fetch(`${url}/_matrix/client/v3/register`, { method: 'POST', body });
      return ((await response.json()) as { access_token: string }).access_token;
    };
    const tokens = {
      alice: await register('alice'),
      bob: await register('bob'),
      stranger: await register('stranger'),
      bot: await register('bot'),
    };
    return { url, tokens, close: async () => void (await synapse.stop()) };
  });
}
