import { unescape } from 'node:querystring';
import { channelSecret } from './channels.js';
import type { CommandConfig, Config, Credential } from './config.js';

/** Placeholders such as `none` are shorter, and clearing output of them would only mangle it. */
const MIN_LENGTH = 8;
const SECRET_NAME = /key(?!cloak)|token(?!i[sz]er)|secret|passw|credential|auth(?!or(?!i[sz]))|cookie/i;

/** Such as `SSH_AUTH_SOCK`, `--key-file` or `--auth-type`. */
const ABOUT_A_SECRET = /[-_](file|path|dir|sock|type|method|mode)$/i;

/** Each argument, under the flag that it has or follows. */
function namedArguments({ args }: CommandConfig): [string, string][] {
  return args.map((arg, index) => {
    const [, flag, value] = /^(-[\w-]+)=(.*)$/s.exec(arg) ?? [];
    const before = args[index - 1] ?? '';
    return [flag ?? (/^-[\w-]+$/.test(before) && !arg.startsWith('-') ? before : ''), value ?? arg];
  });
}

/** Longest first, so that a secret which holds another is cleared whole. */
export function collectSecrets(
  config: Omit<Config, 'secrets' | 'warnings'>,
  credentials: readonly Credential[],
  env: NodeJS.ProcessEnv,
): string[] {
  const servers = [...config.mcpServers.values()];
  const containers = [config.settings.tools, ...[...config.settings.agents.values()].map(({ sandbox }) => sandbox)].map(
    ({ container }) => container,
  );
  const commands = [...config.harnesses.values(), ...servers.filter((server) => server.transport === 'stdio')];
  const passedOn = [config.tools, ...containers].flatMap(({ passEnv }) => passEnv);
  const maps = [
    ...[...config.providers.values()].map(({ headers }) => headers),
    ...servers.map((server) => (server.transport === 'http' ? server.headers : {})),
    ...[...commands, ...containers].map((each) => each.env),
    Object.fromEntries(passedOn.map((name) => [name, env[name] ?? ''])),
  ];
  const namedValues = [...maps.flatMap((values) => Object.entries(values)), ...commands.flatMap(namedArguments)];
  const urls = [
    config.databaseUrl,
    // Of a list of sentinels, `URL` can read only the first.
    config.redisUrl?.replace(/,[^@/]*\//, '/'),
    ...[...config.providers.values()].map(({ baseUrl }) => baseUrl),
    ...[...config.channels.values()].map((channel) => (channel.type === 'http' ? channel.url : null)),
    config.deliveryHook?.url,
    ...servers.map((server) => (server.transport === 'http' ? server.url : null)),
    ...namedValues.map(([, value]) => value),
  ].flatMap((url) => URL.parse(url ?? '') ?? []);

  const secrets = [
    ...[...config.keys, ...credentials].map(({ key }) => key),
    ...[...config.channels.values()].map(channelSecret),
    config.deliveryHook?.secret ?? '',
    config.tools.search?.apiKey ?? '',
    config.tools.hosted.modal.tokenSecret ?? '',
    config.tools.hosted.daytona.apiKey ?? '',
    config.files.s3?.secretAccessKey ?? '',
    ...urls.flatMap(({ password }) => [password, unescape(password)]),
    ...[...namedValues, ...urls.flatMap((url) => [...url.searchParams])]
      .filter(([name]) => SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name))
      .map(([, value]) => value.replace(/^(Bearer|Basic) /i, '')),
  ];
  // The password in `postgres://postgres:postgres@…` is an ordinary word as well.
  const publicWords = new Set(urls.map(({ username }) => username));
  return [...new Set(secrets)]
    .filter((secret) => secret.length >= MIN_LENGTH && !publicWords.has(secret))
    .sort((a, b) => b.length - a.length);
}
