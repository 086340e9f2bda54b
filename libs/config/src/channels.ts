import type { ChannelSettings } from '#domain/settings';
import type { ChannelConfig } from './config.js';
import type { FileConfig } from './schema/file.js';
import { filterOf } from './toolSettings.js';

const THREAD_BINDINGS = { enabled: true, spawnSessions: true, idleHours: 24, maxAgeHours: 0 };

export function resolveChannels({ channels = {} }: FileConfig): Map<string, ChannelConfig> {
  return new Map(Object.entries(channels).map(([name, { type, url, secret }]) => [name, { type, url, secret }]));
}

export function resolveChannelSettings({ channels = {}, session }: FileConfig): Map<string, ChannelSettings> {
  return new Map(
    Object.entries(channels).map(([name, { tools, threadBindings }]) => [
      name,
      { tools: filterOf(tools), threadBindings: { ...THREAD_BINDINGS, ...session?.threadBindings, ...threadBindings } },
    ]),
  );
}
