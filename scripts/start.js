// `npm start`. The server runs in this very process, so no way of killing it leaves a child behind.
import { ensureBuilt, ensureInstalled } from './setUp.js';
import { hearSignalsOnce } from './signalsOnce.js';

await ensureInstalled({ dev: false });
await ensureBuilt();
hearSignalsOnce();
process.argv.splice(2, 0, 'serve');
await import('../bin/offshoot.js');
