import type { ContainerSettings } from '#domain/containerSettings';
import type { HostedCredentials } from '#workspaces/backends/backend';
import type { DockerSection } from './schema/containers.js';
import type { FileConfig } from './schema/file.js';
import type { Source } from './source.js';

const MIB = 2 ** 20;
/** It has git, Node, Python and a compiler. */
const DEFAULT_IMAGE = 'docker.io/library/node:22-bookworm';
const DEFAULT_TMPFS = ['/tmp:exec,mode=1777', '/var/tmp:exec,mode=1777', '/run'];
/** The most that Daytona gives a sandbox unless it is asked to raise it. Hermes's files have five times that. */
export const MAX_DISK_MIB = 10_240;
/** Daytona counts its idle time in minutes. */
const MIN_IDLE_SECONDS = 60;

const flags = (name: string, values: readonly (string | undefined)[] = []): string[] =>
  values.flatMap((value) => (value === undefined ? [] : `--${name}=${value}`));

const withAbsoluteSource = (bind: string, source: Source): string =>
  bind.replace(/^[^:]+/, (from) => source.nameOrPath(from));

/** The images and limits of `terminal`. They hold for sandboxes too, unlike its mounts and variables. */
function baseContainer({ terminal = {} }: FileConfig, source: Source): ContainerSettings {
  const singularity = terminal.singularity_image ?? `docker://${DEFAULT_IMAGE}`;
  return {
    images: {
      docker: terminal.docker_image ?? DEFAULT_IMAGE,
      singularity: /^[a-z-]+:/.test(singularity) ? singularity : source.path(singularity),
      modal: terminal.modal_image ?? DEFAULT_IMAGE,
      daytona: terminal.daytona_image ?? DEFAULT_IMAGE,
    },
    cpus: terminal.container_cpu ?? 1,
    memoryBytes: Math.round((terminal.container_memory ?? 5120) * MIB),
    pids: terminal.container_pids ?? 256,
    diskBytes: Math.min(terminal.container_disk ?? 0, MAX_DISK_MIB) * MIB,
    idleSeconds: Math.max(terminal.lifetime_seconds ?? 300, MIN_IDLE_SECONDS),
    env: {},
    passEnv: [],
    docker: {
      command: terminal.docker_command ? source.nameOrPath(terminal.docker_command) : null,
      namePrefix: 'offshoot-',
      workdir: null,
      user: null,
      network: null,
      readOnlyRoot: false,
      memorySwapBytes: null,
      binds: [],
      setupCommand: null,
      flags: [],
    },
  };
}

/** For the sessions that are not sandboxed. */
export function terminalContainer(file: FileConfig, source: Source): ContainerSettings {
  const base = baseContainer(file, source);
  const { terminal = {} } = file;
  return {
    ...base,
    env: terminal.docker_env ?? {},
    passEnv: terminal.docker_forward_env ?? [],
    docker: {
      ...base.docker,
      workdir: terminal.docker_mount_cwd_to_workspace ? '/workspace' : null,
      binds: (terminal.docker_volumes ?? []).map((bind) => withAbsoluteSource(bind, source)),
      flags: [
        ...(terminal.docker_shm_size ? [`--shm-size=${terminal.docker_shm_size}`] : []),
        ...(terminal.docker_extra_args ?? []),
      ],
    },
  };
}

/** An agent's `sandbox.docker` over the default one. As in OpenClaw, their variables, ulimits and binds add up. */
export function mergeDocker(defaults: DockerSection = {}, own: DockerSection = {}): DockerSection {
  return {
    ...defaults,
    ...own,
    env: { ...defaults.env, ...own.env },
    ulimits: { ...defaults.ulimits, ...own.ulimits },
    binds: [...(defaults.binds ?? []), ...(own.binds ?? [])],
  };
}

export function sandboxContainer(
  section: DockerSection,
  network: boolean,
  file: FileConfig,
  source: Source,
): ContainerSettings {
  const base = baseContainer(file, source);
  const { seccompProfile, apparmorProfile, ulimits = {} } = section;
  return {
    ...base,
    images: { ...base.images, docker: section.image ?? base.images.docker },
    cpus: section.cpus ?? base.cpus,
    memoryBytes: section.memory ?? base.memoryBytes,
    pids: Math.max(section.pidsLimit ?? base.pids, 0),
    env: section.env ?? {},
    docker: {
      command: section.command ? source.nameOrPath(section.command) : base.docker.command,
      namePrefix: section.containerPrefix ?? base.docker.namePrefix,
      workdir: section.workdir ?? null,
      user: section.user ?? null,
      network: section.network ?? null,
      readOnlyRoot: section.readOnlyRoot ?? true,
      memorySwapBytes: section.memorySwap ?? null,
      binds: (section.binds ?? []).map((bind) => withAbsoluteSource(bind, source)),
      setupCommand: section.setupCommand ?? null,
      flags: [
        ...flags('tmpfs', section.tmpfs ?? DEFAULT_TMPFS),
        ...flags(
          'ulimit',
          Object.entries(ulimits).map(([name, value]) => `${name}=${value}`),
        ),
        ...flags('security-opt', [
          seccompProfile && `seccomp=${source.path(seccompProfile)}`,
          apparmorProfile && `apparmor=${apparmorProfile}`,
        ]),
        // Podman refuses these for a container without a network.
        ...(network ? [...flags('dns', section.dns), ...flags('add-host', section.extraHosts)] : []),
        ...flags('gpus', [section.gpus]),
      ],
    },
  };
}

/** What is not set here, each SDK looks for in its own way, such as in `~/.modal.toml`. */
export function hostedCredentials(source: Source): HostedCredentials {
  return {
    modal: { tokenId: source.variable('MODAL_TOKEN_ID'), tokenSecret: source.variable('MODAL_TOKEN_SECRET') },
    daytona: {
      apiKey: source.variable('DAYTONA_API_KEY'),
      apiUrl: source.variable('DAYTONA_API_URL'),
      target: source.variable('DAYTONA_TARGET'),
    },
  };
}
