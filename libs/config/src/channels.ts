import type { ChannelSettings, ToolFilter } from '#domain/settings';
import { findAgent } from '#domain/spawning/agents';
import type { ChannelConfig, Config } from './config.js';
import { mcpServerNames } from './mcpServers.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';
import { filterOf } from './toolSettings.js';
import { toolsOutside } from './toolsets.js';

const THREAD_BINDINGS = { enabled: true, spawnSessions: true, idleHours: 24, maxAgeHours: 0 };

export function resolveChannels({ channels = {} }: FileConfig): Map<string, ChannelConfig> {
  return new Map(
    Object.entries(channels).map(([name, { enabled, tools, threadBindings, ...config }]) => [name, config]),
  );
}

export function channelSecret(config: ChannelConfig): string {
  switch (config.type) {
    case 'http':
      return config.secret;
    case 'telegram':
      return config.botToken;
    case 'discord':
      return config.token;
    case 'matrix':
      return config.accessToken;
    case 'feishu':
      return config.appSecret;
  }
}

export function checkChatChannels({ channels, settings }: Pick<Config, 'channels' | 'settings'>, source: Source): void {
  const nameByBot = new Map<string, string>();
  for (const [name, config] of channels) {
    if (config.type === 'http') continue;
    const twin = nameByBot.get(channelSecret(config));
    if (twin) source.fail(`channels.${name}`, `is the same bot as channels.${twin}, and a bot has one connection`);
    nameByBot.set(channelSecret(config), name);
    if (config.agentId && !findAgent(settings, config.agentId)) {
      source.fail(`channels.${name}.agentId`, `"${config.agentId}" is not a configured agent`);
    }
    if (config.allowFrom.length === 0) source.warn(`channels.${name}.allowFrom`, 'is empty, so nobody is heard');
    const unheard = config.execApprovals?.approvers?.filter((id) => !config.allowFrom.includes(id)) ?? [];
    if (unheard.length > 0 && config.execApprovals?.enabled !== false && !config.allowFrom.includes('*')) {
      source.warn(
        `channels.${name}.execApprovals.approvers`,
        `add ${unheard.join(', ')} to allowFrom, or their answers are ignored`,
      );
    }
  }
}

export function resolveChannelSettings(file: FileConfig): Map<string, ChannelSettings> {
  const { channels = {}, session } = file;
  return new Map(
    Object.entries(channels).map(([name, { tools, threadBindings }]) => [
      name,
      {
        tools: channelTools(name, tools, file),
        threadBindings: { ...THREAD_BINDINGS, ...session?.threadBindings, ...threadBindings },
      },
    ]),
  );
}

/** Hermes's toolsets for a platform hold for the channel of that name. */
function channelTools(name: string, section: Partial<ToolFilter> | undefined, file: FileConfig): ToolFilter {
  const { allow, deny } = filterOf(section);
  const toolsets = new Map(Object.entries(file.platform_toolsets ?? {})).get(name);
  return { allow, deny: [...deny, ...toolsOutside(toolsets, mcpServerNames(file))] };
}
