import type { ChannelConfig, Config } from '#config/config';
import type { Channel } from './channel.js';
import { httpChannel } from './httpChannel.js';

export function createChannels(configs: Config['channels']): ReadonlyMap<string, Channel> {
  return new Map([...configs].map(([name, config]) => [name, createChannel(config)]));
}

function createChannel(config: ChannelConfig): Channel {
  switch (config.type) {
    case 'http':
      return httpChannel(config);
  }
}
