#!/usr/bin/env node
import { existsSync } from 'node:fs';

const main = new URL('../dist/apps/cli/src/main.js', import.meta.url);
if (!existsSync(main)) {
  console.error('Offshoot is not built yet. In its folder, run `npm ci && npm run build`, or just `npm start`.');
  process.exit(1);
}
await import(main.href);
