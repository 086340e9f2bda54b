import { listTools } from '../sessions/readSessions.js';
import { says, type SlashCommand } from './command.js';

export const toolsCommand: SlashCommand = {
  usage: '/tools',
  prepare: async ({ engine, session }) => says((await listTools(engine, session)).join('\n') || 'No tools.'),
};
