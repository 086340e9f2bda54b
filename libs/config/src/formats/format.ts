import { createRequire } from 'node:module';

export interface LineWarning {
  line: number;
  text: string;
}

export interface ParsedText {
  data: unknown;
  warnings: LineWarning[];
}

/** The last value holds, as it does for OpenClaw and Hermes. */
export const REPEATED_KEY = 'repeats a key, so its earlier value is NOT used';

/** Loading is synchronous, and a start should pay only for the format that it reads. */
export const loadParser = createRequire(import.meta.url);
