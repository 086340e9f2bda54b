import type { McpServerConfig } from './config.js';
import type { FileConfig } from './schema/file.js';
import type { McpServerSection } from './schema/service.js';
import type { Source } from './source.js';

interface DeclaredServer {
  name: string;
  key: string;
  section: McpServerSection;
}

export function resolveMcpServers(file: FileConfig, source: Source): Map<string, McpServerConfig> {
  const servers = new Map<string, McpServerConfig>();
  const keys = new Map<string, string>();
  for (const server of declaredServers(file)) {
    const rival = keys.get(server.name.toLowerCase());
    if (rival) source.fail(server.key, `conflicts with ${rival}; keep one of them`);
    keys.set(server.name.toLowerCase(), server.key);
    servers.set(server.name, resolveServer(server, source));
  }
  return servers;
}

/** A server's own tool filter, as entries of `tools.deny`. */
export function excludedMcpTools(file: FileConfig, source: Source): string[] {
  return declaredServers(file).flatMap(({ name, key, section }) =>
    (['tools', 'toolFilter'] as const).flatMap((filterKey) => {
      const { include, exclude = [] } = section[filterKey] ?? {};
      if (include?.length) {
        source.fail(
          `${key}.${filterKey}.include`,
          `cannot be honoured: use exclude, or tools.profile "coding" with "${name}__<tool>" in tools.alsoAllow`,
        );
      }
      // As the catalog spells it: providers take no other characters in a name.
      return exclude.map((tool) => `${name}__${tool}`.replace(/[^\w*-]/g, '_'));
    }),
  );
}

function declaredServers(file: FileConfig): DeclaredServer[] {
  return Object.entries({ 'mcp.servers': file.mcp?.servers, mcp_servers: file.mcp_servers }).flatMap(([key, servers]) =>
    Object.entries(servers ?? {}).map(([name, section]) => ({ name, key: `${key}.${name}`, section })),
  );
}

function resolveServer({ key, section }: DeclaredServer, source: Source): McpServerConfig {
  const { command, args = [], env = {}, cwd, url, headers = {} } = section;
  const timeoutSeconds =
    source.agreed({ [`${key}.timeoutSeconds`]: section.timeoutSeconds, [`${key}.timeout`]: section.timeout }) ?? 120;
  if (url !== undefined && command === undefined) return { transport: 'http', url, headers, timeoutSeconds };
  if (command === undefined || url !== undefined) source.fail(key, 'needs either a command or a url');
  return { transport: 'stdio', command, args, env, cwd: cwd === undefined ? null : source.path(cwd), timeoutSeconds };
}
