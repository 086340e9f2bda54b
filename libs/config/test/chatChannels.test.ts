import { describe, expect, it } from 'vitest';
import { load } from './load.js';

const telegram = { type: 'telegram', botToken: '1:telegram-token', allowFrom: ['7'] };
const discord = { type: 'discord', token: 'discord-token', allowFrom: ['7'] };
const matrix = { type: 'matrix', homeserver: 'https://example.org/', accessToken: 'matrix-token', allowFrom: '*' };
const feishu = { type: 'feishu', appId: 'cli_0123456789abcdef', appSecret: 'feishu-secret', allowFrom: ['ou_1'] };

describe('a chat channel', () => {
  it("starts only with a type, so that OpenClaw's own file takes over no bot", () => {
    const config = load({
      channels: { telegram: { ...telegram, type: undefined }, off: { ...discord, enabled: false } },
    });
    expect([...config.channels]).toEqual([]);
    expect(config.warnings.join()).toContain('does not use: channels.telegram, channels.off');
  });

  it('reads settings as people write them, and keeps each token secret', () => {
    const config = load({
      channels: {
        telegram: { ...telegram, type: 'Telegram', allowFrom: [7, 'tg:8', ' 9 '], enabled: true },
        discord: { ...discord, token: 'Bot discord-token', requireMention: 'no' },
        matrix,
        feishu: { ...feishu, domain: 'Lark' },
      },
    });
    expect(Object.fromEntries(config.channels)).toMatchObject({
      telegram: {
        type: 'telegram',
        apiRoot: 'https://api.telegram.org',
        allowFrom: ['7', '8', '9'],
        requireMention: true,
      },
      discord: { token: 'discord-token', requireMention: false, tenant: 'default' },
      matrix: { homeserver: 'https://example.org', allowFrom: ['*'] },
      feishu: { domain: 'https://open.larksuite.com' },
    });
    expect(config.secrets.toSorted()).toEqual(['1:telegram-token', 'discord-token', 'feishu-secret', 'matrix-token']);
    expect(config.warnings).toEqual([]);
  });

  it('warns when nobody is allowed', () => {
    expect(load({ channels: { bot: { ...telegram, allowFrom: undefined } } }).warnings.join()).toContain(
      'nobody is heard',
    );
  });

  it('warns of an approver who is not heard', () => {
    const warningsWith = (allowFrom: string, enabled = true) =>
      load({ channels: { bot: { ...telegram, allowFrom, execApprovals: { enabled, approvers: [7, 8] } } } }).warnings;
    expect(warningsWith('7')).toEqual([expect.stringContaining('approvers: add 8 to allowFrom')]);
    expect(warningsWith('*')).toEqual([]);
    expect(warningsWith('7', false)).toEqual([]);
  });

  it.each([
    [{ ...telegram, type: 'slack' }, 'bot.type: Invalid option'],
    [{ ...telegram, botToken: 'token' }, 'bot.botToken: must be a token from BotFather'],
    [{ ...telegram, botToken: '${NOPE}' }, 'bot.botToken: the environment variable NOPE is not set'],
    [{ ...telegram, allowFrom: ['@alice'] }, 'bot.allowFrom[0]: must be a numeric user id, not a username'],
    [{ ...telegram, allowfrom: [] }, 'bot.allowfrom: unknown key; did you mean'],
    [{ ...telegram, groupPolicy: 'disabled' }, 'bot.groupPolicy: unknown key'],
    [{ ...telegram, execApprovals: { approvers: ['*'] } }, 'bot.execApprovals.approvers[0]: must be a numeric'],
    [{ ...telegram, agentId: 'nobody' }, 'bot.agentId: "nobody" is not a configured agent'],
    // As a number it has lost its last digits, and would name someone else.
    [{ ...discord, allowFrom: [2 ** 60] }, 'bot.allowFrom[0]: must be a numeric user id, in quotes'],
    [{ ...matrix, allowFrom: ['alice'] }, 'bot.allowFrom[0]: must be a full user id'],
    [{ ...matrix, encryption: true }, 'bot.encryption: is not supported'],
    [{ ...feishu, appId: 'app' }, 'bot.appId: must be "cli_"'],
  ])('refuses %j', (bot, problem) => {
    expect(() => load({ channels: { bot } })).toThrow(`channels.${problem}`);
  });

  it('refuses one bot under two names', () => {
    expect(() => load({ channels: { a: telegram, b: telegram } })).toThrow('channels.b: is the same bot as channels.a');
  });
});
