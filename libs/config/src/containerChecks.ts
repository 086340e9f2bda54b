import type { TerminalBackendName } from '#domain/settings';
import { MAX_DISK_MIB } from './containers.js';
import type { DockerSection } from './schema/containers.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';

/** Through these, a container could take over its host. */
const HOST_INTERNALS = /^\/((etc|boot|var|(proc|sys|dev|run|var\/run)(\/.*)?))?$|(docker|podman|containerd)\.sock$/;

export function checkBinds(binds: readonly string[] = [], key: string, source: Source): void {
  for (const bind of binds) {
    const from = /^([^:]+):\/[^:]*(:[\w,]+)?$/.exec(bind)?.[1];
    if (from === undefined) source.fail(key, `"${bind}" must be source:/target, or source:/target:ro`);
    if (HOST_INTERNALS.test(source.nameOrPath(from)))
      source.fail(key, `"${bind}" would open the host's own system to containers`);
  }
}

/** Stops the start with what would give a sandbox more than a plain container has. */
export function checkDockerSection(section: DockerSection, key: string, source: Source): void {
  checkBinds(section.binds, `${key}.binds`, source);
  if (/^(host$|(container|ns):)/i.test(section.network ?? '')) {
    source.fail(`${key}.network`, "would join the host's or another container's network: name a bridge");
  }
  for (const name of ['seccompProfile', 'apparmorProfile'] as const) {
    if (section[name]?.toLowerCase() === 'unconfined')
      source.fail(`${key}.${name}`, 'would give containers more privileges');
  }
}

/** Says which of the limits in `terminal` this backend cannot enforce as they are written. */
export function warnOfLimits(backend: TerminalBackendName, { terminal = {} }: FileConfig, source: Source): void {
  const { container_disk: disk, container_pids: pids, container_cpu: cpus, container_memory: memory } = terminal;
  if (disk && ['docker', 'singularity', 'modal'].includes(backend)) {
    source.warn('terminal.container_disk', `is NOT enforced on ${backend}`);
  }
  if (pids && ['modal', 'daytona'].includes(backend))
    source.warn('terminal.container_pids', `is NOT enforced on ${backend}`);
  if (backend !== 'daytona') return;
  if (cpus && cpus < 1) source.warn('terminal.container_cpu', 'is raised to 1, the least that Daytona gives');
  if (memory && memory < 1024)
    source.warn('terminal.container_memory', 'is raised to 1024, the least that Daytona gives');
  if (disk && disk > MAX_DISK_MIB) source.warn('terminal.container_disk', `is lowered to ${MAX_DISK_MIB} on daytona`);
}
