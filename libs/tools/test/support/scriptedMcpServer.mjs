// An MCP server whose tools misbehave on request.
import { spawn } from 'node:child_process';
import process from 'node:process';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'scripted', version: '1' });
const tool = (name, work) =>
  server.registerTool(name, {}, async (extra) => ({ content: [{ type: 'text', text: await work(extra) }] }));

tool('pids', () => JSON.stringify([process.pid, spawn('sleep', ['600'], { stdio: 'ignore' }).pid]));
tool('env', () => JSON.stringify(process.env));
tool(
  'die',
  () => process.stderr.write(`bad token ${process.env.TOKEN}`, () => process.exit(3)) && new Promise(() => {}),
);
tool('hang', async ({ sendNotification, _meta }) => {
  await sendNotification({ method: 'notifications/progress', params: { ..._meta, progress: 1 } });
  await new Promise(() => {});
});
tool('long', () => 'x'.repeat(60_000));
tool('flood', () => 'x'.repeat(11 * 2 ** 20));
tool('dotted.name', () => 'dotted');
tool('dotted_name', () => 'shadowed');
tool('n'.repeat(100), () => 'long name');

process.stdout.write('A banner that is not JSON\n');
await server.connect(new StdioServerTransport());
