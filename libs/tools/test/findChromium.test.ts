import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { scratch } from '#test/scratch';
import { findChromium } from '../src/browser/findChromium.js';
import { BROWSER } from './support/toolbox.js';

it('finds the configured browser by its name on PATH, or by its path', () => {
  const folder = scratch();
  const program = join(folder, 'brave');
  writeFileSync(program, '');
  vi.stubEnv('PATH', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const executablePath of ['brave', program]) expect(findChromium({ ...BROWSER, executablePath })).toBe(program);
});
