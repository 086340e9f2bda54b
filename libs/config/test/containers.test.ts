import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { confinementFlags } from '#workspaces/backends/docker/runFlags';
import { agentOf, load } from './load.js';

const GIB = 2 ** 30;
const sandbox = (section: object) => ({ agents: { defaults: { sandbox: { mode: 'all', ...section } } } });
const docker = (section: object) => sandbox({ backend: 'docker', docker: section });
const sandboxOf = (file: object) => agentOf(load(file), 'main').sandbox;

describe("OpenClaw's sandbox.docker", () => {
  it('is limited, read-only and offline by default', () => {
    const { container, network } = sandboxOf(sandbox({ backend: 'docker' }));
    expect(confinementFlags(container, network)).toEqual(
      expect.arrayContaining([
        '--cap-drop=ALL',
        '--security-opt=no-new-privileges',
        '--network=none',
        '--read-only',
        '--cpus=1',
        `--memory=${5 * GIB}`,
        `--memory-swap=${5 * GIB}`,
        '--pids-limit=256',
      ]),
    );
  });

  it('becomes the flags of the container', () => {
    const config = load(
      docker({
        image: 'tools:1',
        readOnlyRoot: false,
        tmpfs: ['/scratch'],
        network: 'agents',
        capDrop: ['ALL'],
        pidsLimit: 0,
        memory: '1.5G',
        memorySwap: -1,
        cpus: '0.5',
        ulimits: { nofile: { soft: 100, hard: 200 }, nproc: 50, core: '0:1' },
        seccompProfile: 'seccomp.json',
        apparmorProfile: 'strict',
        dns: ['192.0.2.1'],
        extraHosts: ['db:192.0.2.2'],
        binds: ['./in:/in:ro', 'cache:/cache'],
        setupCommand: ['one', 'two'],
      }),
    );
    const { container, network } = agentOf(config, 'main').sandbox;
    const beside = (name: string) => join(dirname(config.file!), name);
    expect(config.warnings).toEqual([]);
    expect(container).toMatchObject({ images: { docker: 'tools:1' }, docker: { setupCommand: 'one\ntwo' } });
    expect(confinementFlags(container, network).slice(3)).toEqual([
      '--network=agents',
      '--cpus=0.5',
      `--memory=${1.5 * GIB}`,
      '--memory-swap=-1',
      `--volume=${beside('in')}:/in:ro`,
      '--volume=cache:/cache',
      '--tmpfs=/scratch',
      '--ulimit=nofile=100:200',
      '--ulimit=nproc=50',
      '--ulimit=core=0:1',
      `--security-opt=seccomp=${beside('seccomp.json')}`,
      '--security-opt=apparmor=strict',
      '--dns=192.0.2.1',
      '--add-host=db:192.0.2.2',
    ]);
  });

  it("of an agent lies over the default one, and over `terminal`'s limits but not its mounts", () => {
    const config = load({
      terminal: { container_cpu: 4, docker_volumes: ['/home/me:/me'], docker_env: { MINE: 1 } },
      agents: {
        defaults: { sandbox: { mode: 'all', docker: { memory: '1g', env: { A: 1 }, binds: ['/a:/a'] } } },
        entries: { main: { sandbox: { docker: { env: { B: 2 }, binds: ['/b:/b'] } } } },
      },
    });
    const { backend, container } = agentOf(config, 'main').sandbox;
    expect([backend, container.env]).toEqual(['docker', { A: '1', B: '2' }]);
    expect(container).toMatchObject({ cpus: 4, memoryBytes: GIB, docker: { binds: ['/a:/a', '/b:/b'] } });
  });

  it.each([
    [{ network: 'host' }, 'network: would join'],
    [{ network: 'container:db' }, 'network: would join'],
    [{ seccompProfile: 'Unconfined' }, 'seccompProfile: would give'],
    [{ binds: ['/var/run/docker.sock:/s'] }, 'would open the host'],
    [{ binds: ['/srv/..//etc/:/host'] }, 'would open the host'],
    [{ binds: ['/:/host:ro'] }, 'would open the host'],
    [{ binds: ['/srv'] }, 'must be source:/target'],
    [{ memory: 'lots' }, 'memory: must be a size'],
    [{ image: '--privileged' }, 'image: must not start'],
    [{ env: { 'A B': 1 } }, 'docker.env'],
  ])('refuses %j', (section, problem) => {
    expect(() => load(docker(section))).toThrow(problem);
  });

  it('cannot contradict sandbox.network', () => {
    expect(() => load(sandbox({ backend: 'docker', network: false, docker: { network: 'bridge' } }))).toThrow(
      'conflicts with',
    );
  });

  it('stops no start where no container is made from it', () => {
    const socket = '/var/run/docker.sock:/s';
    const file = {
      terminal: { docker_volumes: [socket] },
      ...sandbox({ docker: { network: 'host', binds: [socket] } }),
    };
    expect(sandboxOf(file)).toMatchObject({ backend: 'bubblewrap', network: false });
  });
});

it.each([
  ['podman', 'podman'],
  ['~/bin/podman', '/home/me/bin/podman'],
  ['./podman', '<folder>/podman'],
  ['bin/podman', '<folder>/bin/podman'],
])('the program or mount %s is %s', (written, meant) => {
  const binds = [`${written}:/in`];
  const terminal = { backend: 'docker', docker_command: written, docker_volumes: binds };
  const browser = { executablePath: written };
  const config = load({ terminal, browser, ...docker({ command: written, binds }) }, { HOME: '/home/me' });
  const path = meant.replace('<folder>', dirname(config.file!));
  for (const { container } of [config.settings.tools, agentOf(config).sandbox])
    expect(container.docker).toMatchObject({ command: path, binds: [`${path}:/in`] });
  expect(config.tools.browser.executablePath).toBe(path);
});

describe("Hermes's terminal", () => {
  it('has the network unless it says not, and its mounts and variables', () => {
    const { tools } = load(
      `
      terminal:
        backend: Docker
        docker_image: tools:1
        container_memory: 2048
        docker_volumes: [/srv/data:/data]
        docker_forward_env: [GITHUB_TOKEN]
        docker_mount_cwd_to_workspace: yes
        docker_extra_args: [--shm-size, 1g]`.replaceAll('\n      ', '\n'),
    ).settings;
    expect(tools).toMatchObject({
      backend: 'docker',
      network: true,
      container: {
        images: { docker: 'tools:1' },
        memoryBytes: 2 * GIB,
        passEnv: ['GITHUB_TOKEN'],
        docker: { readOnlyRoot: false, workdir: '/workspace', binds: ['/srv/data:/data'], flags: ['--shm-size', '1g'] },
      },
    });
    expect(load({ terminal: { backend: 'modal', docker_network: false } }).settings.tools.network).toBe(false);
  });

  it.each([
    [{ backend: 'docker', container_disk: 51_200 }, 'terminal.container_disk: is NOT enforced on docker'],
    [{ backend: 'modal', container_pids: 10 }, 'terminal.container_pids: is NOT enforced on modal'],
    [{ backend: 'daytona', container_disk: 51_200 }, 'terminal.container_disk: is lowered to 10240 on daytona'],
  ])('says what becomes of %j', (terminal, warning) => {
    expect(load({ terminal }).warnings).toEqual([warning]);
  });

  it("counts the services' credentials and secret variables as secrets", () => {
    const env = { MODAL_TOKEN_SECRET: 'modal-secret', DAYTONA_API_KEY: 'daytona-key' };
    const { secrets } = load({ terminal: { docker_env: { NPM_TOKEN: 'npm-secret', EDITOR: 'not-a-secret' } } }, env);
    expect(secrets.toSorted()).toEqual(['daytona-key', 'modal-secret', 'npm-secret']);
  });
});
