import { loadConfig } from '#config/loadConfig';
import { createRedactor } from '#config/redact';
import { paint, type Style } from '../../client/output.js';
import { oneLine } from '../../client/plainText.js';
import { hasDatabase, withDatabase } from '../withDatabase.js';
import { checkAudit } from './checkAudit.js';
import { checkConfiguration } from './checkConfiguration.js';
import { checkFiles } from './checkFiles.js';
import { checkFolders } from './checkFolders.js';
import { checkModels } from './checkModels.js';
import { checkDataFolder, checkPostgres } from './checkPostgres.js';
import { checkRedis } from './checkRedis.js';
import { checkTools } from './checkTools.js';
import type { Finding, Findings } from './finding.js';

const STYLES: Record<Finding['is'], Style> = { ok: 'green', fixed: 'cyan', warning: 'yellow', problem: 'red' };

/** Runs every check, whatever the others found. Only a configuration that cannot be read ends it early. */
export async function doctor({ fix = false, models = false }: { fix?: boolean; models?: boolean }): Promise<void> {
  const config = loadConfig(process.env, process.cwd());
  const redact = createRedactor(config.secrets);

  async function section(
    name: string,
    check: (show: (all: Findings) => Promise<void>) => Promise<void>,
  ): Promise<void> {
    const show = ({ is, text }: Finding): void => {
      if (is === 'problem') process.exitCode = 1;
      console.log(`${paint(process.stdout, STYLES[is], is.padEnd(8))} ${name.padEnd(14)} ${oneLine(redact(text))}`);
    };
    await check(async (findings) => {
      for await (const finding of findings) show(finding);
    }).catch((error: Error) => show({ is: 'problem', text: error.message }));
  }

  await section('configuration', (show) => show(checkConfiguration(config, fix)));
  await section('postgres', (show) =>
    hasDatabase(config)
      ? withDatabase(config, (db, url) => show(checkPostgres(db, url, config, fix)))
      : show(checkDataFolder(config)),
  );
  await section('redis', (show) => show(checkRedis(config)));
  await section('files', (show) => show(checkFiles(config)));
  await section('folders', (show) => show(checkFolders(config)));
  await section('tools', (show) => show(checkTools(config)));
  await section('audit', (show) => show(checkAudit(config)));
  if (models) await section('models', (show) => show(checkModels(config)));
}
