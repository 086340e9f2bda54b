import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { removeStaleAllowListEntries, staleAllowListEntries } from '../src/allowLists.js';
import { loadConfig } from '../src/loadConfig.js';
import { folderWith, load } from './load.js';

function fixed(name: string, text: string): string {
  const folder = folderWith({ [name]: text });
  expect(removeStaleAllowListEntries(loadConfig({}, folder))).not.toEqual([]);
  expect(staleAllowListEntries(loadConfig({}, folder))).toEqual([]);
  return readFileSync(join(folder, name), 'utf8');
}

describe('stale allow-list entries', () => {
  it('are named with their list', () => {
    const config = load({ agents: { list: [{ id: 'main', subagents: { allowAgents: ['*', 'Main', 'gone'] } }] } });
    expect(staleAllowListEntries(config)).toMatchObject([
      { key: 'agents.list[0].subagents.allowAgents', agentId: 'gone' },
    ]);
    expect(config.warnings).toEqual([expect.stringContaining('"gone" is not a configured agent')]);
  });

  it.each([
    ['["gone", "main"]', '["main"]'],
    ['["main", "gone", "lost"]', '["main"]'],
    ['["gone"]', '[]'],
    ['"gone"', '[]'],
    ['[\r\n  "main",\r\n  "gone"\r\n]', '[\r\n  "main"\r\n]'],
    ['[\n  "gone" /* a, b */,\n  "main", // stays\n]', '[\n   /* a, b */\n  "main", // stays\n]'],
  ])('leave JSON5 %j as %j', (before, after) => {
    const file = (list: string) => `\uFEFF// "gone" 😀\n{agents: {defaults: {subagents: {allowAgents: ${list}}}}}`;
    expect(fixed('offshoot.json5', file(before))).toBe(file(after));
  });

  it.each([
    [' [gone, main] # note', ' [main] # note'],
    ['\n        - gone\n        - main # note\n        - lost', '\n        - main # note'],
    ['\n      - gone\n      - lost', '\n        []'],
  ])('leave YAML %j as %j', (before, after) => {
    const file = (list: string) => `\uFEFF# gone\nagents:\n  defaults:\n    subagents:\n      allowAgents:${list}\n`;
    expect(fixed('offshoot.yaml', file(before))).toBe(file(after));
  });

  it('leave an agent under `entries`', () => {
    const file = (list: string) => `{agents: {entries: {lead: {subagents: {allowAgents: ${list}}}}}}`;
    expect(fixed('offshoot.json5', file('["gone", "lead"]'))).toBe(file('["lead"]'));
  });

  it.each(['- # re-named\n        gone', '- &old gone'])('stay when cutting %j could break the file', (item) => {
    const config = load(`agents:\n  defaults:\n    subagents:\n      allowAgents:\n      ${item}\n      - main`);
    expect(removeStaleAllowListEntries(config)).toEqual([]);
  });

  it('stay when they come from a variable', () => {
    const config = load({ agents: { defaults: { subagents: { allowAgents: ['${PEER}'] } } } }, { PEER: 'gone' });
    expect(removeStaleAllowListEntries(config)).toEqual([]);
    expect(readFileSync(config.file!, 'utf8')).toContain('${PEER}');
  });
});
