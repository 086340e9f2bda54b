// `npm test`. Some tests run the built product.
import { ensureBuilt, ensureInstalled } from './setUp.js';

await ensureInstalled({ dev: true });
await ensureBuilt();
process.argv.splice(2, 0, 'run');
await import('../node_modules/vitest/vitest.mjs');
