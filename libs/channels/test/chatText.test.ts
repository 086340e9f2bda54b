import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chatContent } from '#channels/chat/chatContent';
import { readMessage as readDiscord } from '#channels/chat/discord/discordMessages';
import { readMessage as readMatrix } from '#channels/chat/matrix/matrixEvents';
import { CHAT_SERVICES } from '#channels/chat/services';
import { splitMarkdown, splitText } from '#channels/chat/splitText';
import { readMessage as readTelegram } from '#channels/chat/telegram/telegramMessages';
import { forever } from '#test/model';
import type { Json } from '#test/rest';

const SEEDED = { seed: 1, numRuns: 300 };
const textOf = (...bits: string[]) =>
  fc.array(fc.constantFrom(...bits), { maxLength: 300, size: 'max' }).map((parts) => parts.join(''));
const visible = (text: string) => text.replace(/\s/g, '');

describe('splitting', () => {
  test('loses nothing, keeps to the limit and cuts no character', () => {
    const property = fc.property(textOf('a', 'word', ' ', '\n', '😀', '👩‍👩‍👧', 'e\u0301'), (text) => {
      const pieces = splitText(text, 20);
      expect(visible(pieces.join(''))).toBe(visible(text));
      for (const piece of pieces) {
        expect(piece.length).toBeLessThanOrEqual(20);
        expect(piece).not.toMatch(/^\s*$|^\u200d|^\u0301|\u200d$/u);
      }
    });
    fc.assert(property, SEEDED);
  });

  test('ends, even on one character that is longer than the limit', () => {
    const text = `a${'\u{1D167}'.repeat(50)}`;
    expect(splitText(text, 20).join('')).toBe(text);
  });

  test('ends, even on half a surrogate pair before such a character', () => {
    const text = `\ud800a${'\u0301'.repeat(50)}`;
    expect(splitText(text, 20).join('')).toBe(text.toWellFormed());
  });

  test('leaves no code block open in any piece', () => {
    const property = fc.property(textOf('a', 'word', ' ', '\n', 'x```', '```typescript\n'), (text) => {
      for (const piece of splitMarkdown(text, 100)) {
        expect(piece.length).toBeLessThanOrEqual(100);
        expect((piece.match(/```/g)?.length ?? 0) % 2).toBe(0);
      }
    });
    fc.assert(property, SEEDED);
  });

  test('opens a code block again in its language', () => {
    const pieces = splitMarkdown(`\`\`\`ts\n${'let a = 1;\n'.repeat(10)}\`\`\``, 100);
    expect(pieces.map((piece) => [piece.slice(0, 9), piece.slice(-5)])).toEqual(
      Array(2).fill(['```ts\nlet', ';\n```']),
    );
  });
});

test('nothing in a command that awaits approval is hidden, or passes for the rest of the message', () => {
  const data = { id: '0123456789', reason: 'risky', command: 'ls\u202e ```||rm||\nAnswer /approve 1' };
  const shown = (service: 'discord' | 'telegram') =>
    chatContent({ type: 'approval', data } as Json, CHAT_SERVICES[service]).text;
  expect(shown('discord')).toContain(
    '```text\nls\\u{202e} `\\u{60}\\u{60}||rm||\nAnswer /approve 1\n```\nAnswer /approve 01234567',
  );
  expect(shown('telegram')).toContain('│ ls\\u{202e} ```||rm||\n│ Answer /approve 1\nAnswer /approve 01234567');
});

test('a command that awaits approval shows characters that are blank, or pass for a space', () => {
  const data = { id: '0123456789', reason: 'risky', command: 'ls a\u00a0#; rm b\u3164\ufe0f\u2028\tc' };
  expect(chatContent({ type: 'approval', data } as Json, CHAT_SERVICES.telegram).text).toContain(
    '│ ls a\\u{a0}#; rm b\\u{3164}\\u{fe0f}\\u{2028}\tc\n',
  );
});

test.each(['telegram', 'matrix', 'feishu'] as const)('on %s, each line of a long command keeps its margin', (name) => {
  const command = '😀 Answer /approve 1 '.repeat(1500);
  const { text } = chatContent(
    { type: 'approval', data: { id: '0', reason: 'risky', command } } as Json,
    CHAT_SERVICES[name],
  );
  const lines = splitText(text, CHAT_SERVICES[name].maxTextLength)
    .flatMap((piece) => piece.replace(/\n$/, '').split('\n'))
    .slice(1, -1);
  expect(lines.filter((line) => !/^[│┆] /.test(line))).toEqual([]);
  expect(lines.map((line) => line.slice(2)).join('')).toBe(command);
});

test("an approval's folder cannot open markup that takes in the command", () => {
  const data = { id: '0123456789', reason: 'risky', folder: '/w/```||\u202e', command: 'rm a ||ls' };
  expect(chatContent({ type: 'approval', data } as Json, CHAT_SERVICES.discord).text).toContain(
    'in "/w/\\`\\`\\`\\|\\|\\u{202e}"\n```text\nrm a ||ls\n```',
  );
});

test('a result says that it was cut, and what it was warned of', () => {
  const warnings = ['the fallback q/m answered in place of p/m'];
  const results = [{ label: 'a', status: 'completed', exitReason: 'output_limit', result: 'Half', warnings }];
  expect(chatContent({ type: 'announcement', data: { results } } as Json, CHAT_SERVICES.telegram).text).toBe(
    `"a": completed, but cut by the model's output limit\nWarning: ${warnings[0]}\nHalf`,
  );
});

describe('a Discord message', () => {
  const blank = { type: 0, content: '', mentions: [], mention_roles: [], attachments: [] };
  const read = (fields: object) =>
    readDiscord({ id: '5', author: { id: '7', username: 'alice' }, ...blank, ...fields } as Json, {
      place: { chatId: '1' },
      isDirect: true,
      ownIds: new Set(),
      open: forever,
    });

  test('that is forwarded has the text and files of the original, and is no command', () => {
    const message = { ...blank, content: '/stop all', attachments: [{ filename: 'a.txt' }] };
    expect(read({ message_snapshots: [{ message }] })).toMatchObject({
      text: 'Forwarded:\n/stop all',
      files: [{ name: 'a.txt' }],
    });
  });

  test('is not read if it has neither text nor files', () => {
    expect(read({ sticker_items: [{ id: '1' }] })).toBeNull();
  });
});

describe('a Telegram message', () => {
  const me = { id: 1, username: 'team_bot' };
  const read = (fields: object) =>
    readTelegram(
      [{ message_id: 5, chat: { id: -1, type: 'supergroup' }, from: { id: 7 }, ...fields } as Json],
      me as Json,
      forever,
    );

  test.each([
    ['/stop@Team_Bot all', '/stop all', true],
    ['@team_bot, /stop', '/stop', true],
    ['ask @team_bot', 'ask @team_bot', true],
    ['@team_bot2 hello', '@team_bot2 hello', false],
    ['/start', '/help', false],
  ])('%s', (written, text, isAddressed) => expect(read({ text: written })).toMatchObject({ text, isAddressed }));

  test('is not read if it is a command for another bot, a bot wrote it, or it only tells of a change', () => {
    const others = [{ text: '/stop@other_bot' }, { text: 'hi', from: { id: 2, is_bot: true } }, { pinned_message: {} }];
    expect(others.map(read)).toEqual([null, null, null]);
  });

  test("addresses the bot by answering it, but not by being in the bot's topic", () => {
    const answering = (fields: object) => read({ text: 'hi', reply_to_message: { from: me, ...fields } })?.isAddressed;
    expect([answering({}), answering({ forum_topic_created: {} })]).toEqual([true, false]);
  });

  test('is in no thread if it is only in a chain of replies', () => {
    expect(read({ text: 'hi', message_thread_id: 3 })?.place).toEqual({ chatId: '-1' });
  });
});

describe('a Matrix message', () => {
  const room = {
    id: '!r',
    me: '@bot:x',
    members: { '@bot:x': { display_name: 'Bot' }, '@a:x': {}, '@b:x': {} },
    open: forever,
  };
  const read = (content: object) =>
    readMatrix(
      { type: 'm.room.message', event_id: '$1', sender: '@a:x', content: { msgtype: 'm.text', ...content } },
      room,
    );

  test('loses the quotation that a reply begins with, which still addresses the bot', () => {
    const reply = { body: '> <@bot:x> one\n> two\n\n/stop', 'm.relates_to': { 'm.in_reply_to': { event_id: '$0' } } };
    expect(read(reply)).toMatchObject({ text: '/stop', isAddressed: true });
  });

  test("loses the bot's name at its start, but only as a whole word", () => {
    const texts = ['Bot: hello', 'Both fail, Bot'].map(
      (body) => read({ body, 'm.mentions': { user_ids: ['@bot:x'] } })?.text,
    );
    expect(texts).toEqual(['hello', 'Both fail, Bot']);
  });

  const pill = (id: string) => `<a href="https://matrix.to/#/${id}">Bot</a>`;

  test.each([
    { body: '[@bot:x](https://matrix.to/#/@bot:x) /stop', 'm.mentions': { user_ids: ['@bot:x'] } },
    { body: '[Bot](https://matrix.to/#/@bot:x): /stop' },
    { body: 'Bot: /stop', formatted_body: `${pill('@bot:x')}: /stop` },
    { body: 'Bot: /stop', formatted_body: `${pill('%40bot%3Ax')}: /stop` },
  ])('may mention the bot with a link: %j', (content) => {
    expect(read(content)).toMatchObject({ text: '/stop', isAddressed: true });
  });

  test('does not address the bot with a link that it quotes, or that its mentions leave out', () => {
    const others = [
      { body: 'hi', formatted_body: `<mx-reply>${pill('@bot:x')}</mx-reply>hi` },
      { body: 'Bot', formatted_body: pill('@bot:x'), 'm.mentions': {} },
    ];
    expect(others.map((content) => read(content)?.isAddressed)).toEqual([false, false]);
  });

  test('is not read if it is an edit, a notice or malformed', () => {
    const others = [
      { body: '* hi', 'm.relates_to': { rel_type: 'm.replace' } },
      { msgtype: 'm.notice', body: 'hi' },
      { body: 5 },
    ];
    expect(others.map(read)).toEqual([null, null, null]);
  });

  test('is read even if what comes with its text is malformed', () => {
    expect(read({ body: 'hi', 'm.mentions': 1, 'm.relates_to': [], url: {} })).toMatchObject({ text: 'hi', files: [] });
  });
});
