import { isAbsolute, resolve } from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { CONFIG, type PodConfig } from '#config/configModule';
import { contains } from '#config/folders';
import { parseInput } from '#contracts/parseInput';
import { tenantName, type Tenant, type TenantSettings } from '#contracts/tenants';
import { modelName } from '#domain/model';
import { notFound, Refusal } from '#domain/refusal';
import { assertNoSeconds } from '#domain/spawning/assertNoSeconds';
import { quote } from '#domain/text/quote';
import type { Actor } from '#domain/values';
import { AdminLog } from './admin/adminLog.js';
import { sharedFolders } from './tenantConfig.js';
import { TenantDirectory } from './tenantDirectory.js';
import { TenantBudgets } from './usage/tenantBudgets.js';

const named = z.object({ name: tenantName });

@Injectable()
export class TenantService {
  constructor(
    @Inject(CONFIG) private readonly config: PodConfig,
    private readonly budgets: TenantBudgets,
    private readonly log: AdminLog,
    private readonly directory: TenantDirectory,
  ) {}

  async list(): Promise<Tenant[]> {
    await this.log.catchUp();
    return this.directory.names().map((name) => this.view(name));
  }

  async get(name: string): Promise<Tenant> {
    await this.log.catchUp();
    if (!this.directory.names().includes(name)) throw notFound('tenant', name);
    return this.view(name);
  }

  /** Replaces all its settings, but never lifts a legal hold by omission. */
  async set(by: Actor, name: string, wanted: TenantSettings): Promise<Tenant> {
    parseInput(named, { name });
    assertNoSeconds(wanted.budget, 'tenant');
    const settings = {
      ...wanted,
      models: wanted.models?.map((model) => this.resolveModel(model)),
      roots: wanted.roots?.map((root) => this.resolveRoot(root)),
    };
    for (const channel of wanted.channels ?? []) {
      if (!this.config.channels.has(channel))
        throw new Refusal('unknown_channel', `channels: ${quote(channel)} is not configured`);
    }
    await this.log.append(by, () => {
      this.directory.assertUsableName(name);
      const { legalHold = this.directory.settingsOf(name).legalHold } = settings;
      return { type: 'tenant.configured', data: { tenant: name, settings: { ...settings, legalHold } } };
    });
    await this.budgets.refresh();
    return this.view(name);
  }

  /** An alias is stored as the model that it names now. */
  private resolveModel(name: string): string {
    if (name.endsWith('*')) return name;
    const model = this.config.settings.findModel(name);
    if (!model) throw new Refusal('unknown_model', `models: ${quote(name)} is in no provider's models`);
    return modelName(model);
  }

  private resolveRoot(root: string): string {
    if (isAbsolute(root) && sharedFolders(this.config).some((folder) => contains(folder, root))) return resolve(root);
    const wanted = "an absolute path inside tools.fs.roots or an agent's workspace";
    throw new Refusal('invalid_request', `roots: ${quote(root, 300)} must be ${wanted}`);
  }

  private view(name: string): Tenant {
    return { name, ...this.directory.settingsOf(name) };
  }
}
