import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { BrowserConfig } from '#config/config';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

/** Throws, saying what to install, when there is none. */
export function findChromium({ executablePath }: BrowserConfig): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const found = (executablePath === null ? [...PROGRAMS, ...MAC_APPS] : [executablePath])
    .flatMap((program) => (isAbsolute(program) ? program : folders.map((folder) => join(folder, program))))
    .find((path) => existsSync(path));
  if (found) return found;
  throw new Error(
    executablePath === null
      ? 'Chromium is not on this worker: install the chromium package, or set browser.executablePath'
      : `browser.executablePath does not exist on this worker: ${executablePath}`,
  );
}
