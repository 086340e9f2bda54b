import type { ToolboxOptions } from '#tools/tool';
import { createToolHost, type ToolHostConfig } from '#tools/toolHost';

// Runs one command in a process that the test then kills.
const { config, options, command } = JSON.parse(process.env.DOOMED_JOB ?? '') as {
  config: ToolHostConfig;
  options: ToolboxOptions;
  command: string;
};
await createToolHost({ ...config, mcpServers: new Map() })
  .open(options)
  .call('exec', { command }, { signal: new AbortController().signal, onProgress: () => undefined });
