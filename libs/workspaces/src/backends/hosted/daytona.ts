import { randomUUID } from 'node:crypto';
import type { Sandbox as DaytonaSandbox } from '@daytona/sdk';
import type { ContainerSettings } from '#domain/containerSettings';
import { quote } from '../../terminal/quote.js';
import { BASH, type BackendDefinition, type HostedCredentials, type Sandbox } from '../backend.js';
import { ownerIn } from '../containers.js';
import {
  hostedBackend,
  loadSdk,
  type HostedSandbox,
  type HostingService,
  type SandboxRequest,
} from './hostedBackend.js';

const OURS = { 'offshoot.sandbox': 'true' };
/** Long enough to build from an image. */
const START_SECONDS = 600;
const REQUEST_TIMEOUT_MS = 60_000;
/** A stopped sandbox is billed for its disk until it is archived. */
const ARCHIVE_AFTER_MINUTES = 60;

/** A Daytona sandbox keeps its disk while it is stopped or archived. */
export const daytona: BackendDefinition = {
  capabilities: { localFiles: false, isolated: true, canBlockNetwork: true, sharedAccount: false },
  uses: ['default', 'sandbox'],
  sandboxPer: 'tree',
  create: (config, container) => hostedBackend('daytona', () => connect(config.hosted, container), config, container),
};

/** Daytona takes whole numbers, and has a default for what is left out. */
const whole = (amount: number): number | undefined => (amount > 0 ? Math.max(1, Math.floor(amount)) : undefined);

async function connect(credentials: HostedCredentials, container: ContainerSettings): Promise<HostingService> {
  const sdk = await loadSdk('@daytona/sdk', () => import('@daytona/sdk'));
  const client = new sdk.Daytona({ ...credentials.daytona, requestTimeoutMs: REQUEST_TIMEOUT_MS });
  const { cpus, memoryBytes, diskBytes, idleSeconds, images } = container;

  const create = ({ name, labels, network }: SandboxRequest): Promise<DaytonaSandbox> =>
    client.create(
      {
        name,
        labels: { ...labels, ...OURS },
        image: images.daytona,
        resources: { cpu: whole(cpus), memory: whole(memoryBytes / 2 ** 30), disk: whole(diskBytes / 2 ** 30) },
        networkBlockAll: !network,
        autoStopInterval: Math.ceil(idleSeconds / 60),
        autoArchiveInterval: ARCHIVE_AFTER_MINUTES,
      },
      { timeout: START_SECONDS },
    );

  async function wake(name: string): Promise<DaytonaSandbox> {
    const sandbox = await client.get(name);
    if (sandbox.state === 'stopping') await sandbox.waitUntilStopped(START_SECONDS);
    if (sandbox.state === 'started') await sandbox.refreshActivity();
    else if (!['stopped', 'archiving', 'archived'].includes(sandbox.state ?? ''))
      await sandbox.waitUntilStarted(START_SECONDS);
    else {
      await sandbox.start(START_SECONDS).catch(async (error: unknown) => {
        // Another run of the tree may have been first.
        await sandbox.refreshData();
        if (!['restoring', 'starting', 'started'].includes(sandbox.state ?? '')) throw error;
        await sandbox.waitUntilStarted(START_SECONDS);
      });
    }
    return sandbox;
  }

  async function findOrStart(request: SandboxRequest): Promise<DaytonaSandbox> {
    try {
      return await wake(request.name);
    } catch (error) {
      if (!(error instanceof sdk.DaytonaNotFoundError)) throw error;
    }
    return create(request).catch((error: unknown) => {
      if (error instanceof sdk.DaytonaConflictError) return wake(request.name);
      throw error;
    });
  }

  return {
    check: () => client.list({ labels: OURS, limit: 1 }).next(),
    findOrStart: async (request) => adapt(await findOrStart(request)),
    async sandboxes() {
      const found: Sandbox[] = [];
      for await (const sandbox of client.list({ labels: OURS })) {
        const ownerId = ownerIn(sandbox.name);
        if (ownerId) found.push({ ownerId, remove: () => sandbox.delete() });
      }
      return found;
    },
  };
}

function adapt(sandbox: DaytonaSandbox): HostedSandbox {
  const { process } = sandbox;
  return {
    // A session runs one command at a time.
    async start(script, onOutput) {
      const session = randomUUID();
      await process.createSession(session);
      const command = `${BASH.join(' ')} ${quote(script)}`;
      const release = (): Promise<void> => process.deleteSession(session);
      const { cmdId } = await process
        .executeSessionCommand(session, { command, runAsync: true, suppressInputEcho: true })
        .catch((error: unknown) => {
          release().catch(() => undefined);
          throw error;
        });
      return {
        send: (text) => process.sendSessionCommandInput(session, cmdId, text),
        ended: process.getSessionCommandLogs(
          session,
          cmdId,
          (text) => onOutput('stdout', text),
          (text) => onOutput('stderr', text),
        ),
        release,
      };
    },
    touch: () => sandbox.refreshActivity(),
  };
}
