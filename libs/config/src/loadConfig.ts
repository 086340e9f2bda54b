import { BACKEND_CAPABILITIES } from '#workspaces/backends/registry';
import { serverTimeZone } from '#workspaces/terminal/environment';
import { resolveAgents } from './agents.js';
import { allowListEntries } from './allowLists.js';
import { resolveApiKeys } from './apiKeys.js';
import { resolveAudit } from './auditSettings.js';
import { checkRestrictions } from './checkRestrictions.js';
import { resolveChannels, resolveChannelSettings } from './channels.js';
import type { Config } from './config.js';
import { findConfigFile, parseFile } from './configFile.js';
import { resolveCredentials } from './credentials.js';
import { crossCheck } from './crossChecks.js';
import { declaredAgents } from './declaredAgents.js';
import { readEnvironment } from './environment.js';
import { resolveFolders } from './folders.js';
import { resolveHarnesses } from './harnesses.js';
import { resolveMcpServers } from './mcpServers.js';
import { ModelChoices } from './modelChoices.js';
import { fileSchema, type FileConfig } from './schema/file.js';
import { collectSecrets } from './secrets.js';
import { Source } from './source.js';
import { resolveSubagents, resolveTurnLimits } from './subagents.js';
import { resolveToolsConfig, resolveToolSettings } from './toolSettings.js';
import { warnOfUnknownToolNames } from './unknownToolNames.js';
import { reportUnusedKeys } from './unusedKeys.js';
import { validate } from './validate.js';
import { expandVariables, withFileVariables } from './variables.js';

/** Reads the environment and the configuration file. Throws a `ConfigError` for anything that must stop the start. */
export function loadConfig(env: NodeJS.ProcessEnv, cwd: string): Config {
  const { file, written, source } = readFile(env, cwd);
  const variables = readEnvironment(source);
  const { dataDir, workspacesDir } = resolveFolders(variables, cwd, env);
  const keys = resolveApiKeys(file, variables, source);
  const harnesses = resolveHarnesses(file, source);
  const acp = { enabled: file.acp?.enabled ?? false, harnesses: [...harnesses.keys()] };
  const subagents = resolveSubagents(file, variables, source);

  const models = new ModelChoices(file, variables, source);
  const { agents, defaultAgent, formerMain } = resolveAgents({ file, models, acp, workspacesDir, source });
  const reviewModel = models.forReview(defaultAgent.model[0]);
  const summaryModel = models.forSummaries(defaultAgent.model[0]);
  const { providers } = models.catalog;
  const credentials = resolveCredentials(
    file,
    { dataDir, agentIds: [...agents.keys(), ...(formerMain ? [formerMain.id] : [])], mainAgentId: defaultAgent.id },
    providers,
    source,
  );

  const config: Omit<Config, 'secrets' | 'warnings'> = {
    settings: {
      agents,
      defaultAgentId: defaultAgent.id,
      formerMain,
      turns: resolveTurnLimits(file, subagents),
      subagents,
      tools: resolveToolSettings(file, keys, source),
      backends: BACKEND_CAPABILITIES,
      channels: resolveChannelSettings(file),
      hasDeliveryHook: file.deliveryHook !== undefined,
      reviewModel,
      compaction: { enabled: file.agents?.defaults?.compaction?.enabled ?? true, model: summaryModel },
      timeZone: serverTimeZone(),
      acp,
      findModel: (name) => models.catalog.find(name, defaultAgent.model[0].provider),
      modelNames: models.catalog.names(
        (name) =>
          name === defaultAgent.model[0].provider || credentials.credentialsFor(defaultAgent.id, name).length > 0,
      ),
    },
    host: variables.HOST,
    port: variables.PORT,
    dataDir,
    workspacesDir,
    file: source.file,
    databaseUrl: variables.DATABASE_URL ?? null,
    redisUrl: variables.REDIS_URL ?? null,
    keys,
    modelIsExplicit:
      models.configured !== null ||
      declaredAgents(file).some(({ id, section }) => id === defaultAgent.id && section.model?.primary),
    providers: new Map(
      [...providers].map(([name, { baseUrl, headers, timeoutSeconds, limits }]) => [
        name,
        { baseUrl, headers, timeoutSeconds, limits },
      ]),
    ),
    modelFacts: models.catalog,
    credentialsFor: credentials.credentialsFor,
    channels: resolveChannels(file),
    deliveryHook: file.deliveryHook ? { timeoutMs: 5000, ...file.deliveryHook } : null,
    cluster: {
      leaseSeconds: 15,
      sweepSeconds: 5,
      drainSeconds: 25,
      workerConcurrency: subagents.maxConcurrent,
      ...file.cluster,
    },
    files: { maxBytes: file.files?.maxBytes ?? 512 * 2 ** 20, s3: file.files?.s3 ?? null },
    audit: resolveAudit(file, source),
    tools: resolveToolsConfig(file, source),
    mcpServers: resolveMcpServers(file, source),
    harnesses,
    liveLogs: file.liveLogs ?? true,
    logLevel: variables.OFFSHOOT_LOG_LEVEL,
    allowListEntries: allowListEntries(file),
  };
  checkRestrictions(written, { file, settings: config.settings }, source);
  warnOfUnknownToolNames(file, [...config.mcpServers.keys()], source);
  crossCheck(config, file, providers, source);
  return { ...config, secrets: collectSecrets(config, credentials.all, env), warnings: [...source.warnings] };
}

function readFile(env: NodeJS.ProcessEnv, cwd: string): { file: FileConfig; written: unknown; source: Source } {
  const path = findConfigFile(env, cwd);
  if (path === null) return { file: {}, written: {}, source: new Source(env, cwd, null) };

  const { data, warnings, isBlank } = parseFile(path);
  const source = new Source(withFileVariables(env, data.env), cwd, path);
  if (isBlank) source.warn(path, 'is empty, so every setting has its default');
  for (const { line, text } of warnings) source.warn(`${path}:${line}`, text);
  const written = expandVariables(data, source);
  const file = validate(fileSchema, written, path);
  reportUnusedKeys(written, file, source);
  return { file, written, source };
}
