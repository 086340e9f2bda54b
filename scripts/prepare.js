// npm runs this after an install here, before `npm pack`, and when it installs Offshoot from a git URL.
import { ensureBuilt, isInstalled } from './setUp.js';

const { npm_command: command, npm_config_global: global } = process.env;
const leftOutBuildTools = ['ci', 'install'].includes(command) && global !== 'true' && !isInstalled({ dev: true });

if (!leftOutBuildTools) await ensureBuilt();
