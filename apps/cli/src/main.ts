import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { addClientCommands } from './client/commands.js';
import { addOperatorCommands } from './operator/commands.js';
import type { Role } from './serve/serve.js';

const { version } = createRequire(import.meta.url)('offshoot/package.json') as { version: string };
const program = new Command('offshoot')
  .version(version)
  .description('Durable background sub-agents')
  .showHelpAfterError();

program
  .command('serve')
  .description('Run the API, a worker, or both')
  .addOption(new Option('--role <role>', 'what this pod does').choices(['all', 'api', 'worker']).default('all'))
  .addHelpText('after', '\nExample:\n  PORT=8080 offshoot serve')
  .action(async ({ role }: { role: Role }) => (await import('./serve/serve.js')).serve(role));
addClientCommands(program);
addOperatorCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`offshoot: ${(error as Error).message}`);
  process.exit(1);
}
