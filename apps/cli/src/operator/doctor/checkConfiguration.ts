import { removeStaleAllowListEntries, staleAllowListEntries } from '#config/allowLists';
import type { Config } from '#config/config';
import { counted } from '../counted.js';
import { FIX_HINT, type Finding } from './finding.js';

export function* checkConfiguration(config: Config, fix: boolean): Generator<Finding> {
  yield { is: 'ok', text: `${config.file ?? 'no file'}, ${counted(config.settings.agents.size, 'agent')}` };
  if (!config.modelIsExplicit)
    yield { is: 'warning', text: 'no model is chosen: set OFFSHOOT_MODEL or agents.defaults.model' };
  // The warnings that send the reader here are about the entries below.
  for (const text of config.warnings) if (!text.includes('offshoot doctor')) yield { is: 'warning', text };

  const removed = fix ? removeStaleAllowListEntries(config) : [];
  for (const entry of staleAllowListEntries(config)) {
    const fault = `${entry.key}: "${entry.agentId}" is not a configured agent`;
    const remedy = fix ? 'the file does not spell it out plainly, so remove it yourself' : FIX_HINT;
    yield removed.includes(entry)
      ? { is: 'fixed', text: `${fault}: removed` }
      : { is: 'problem', text: `${fault}: ${remedy}` };
  }
}
