import { useState, type ReactNode } from 'react';
import type { Tenant, TenantSettings } from '#contracts/tenants';
import { useAccount } from '../data/account.js';
import { Checkbox, Choice, Field, linesOf, TextField } from '../ui/fields.js';
import { FormDialog, type FieldReader } from '../ui/FormDialog.js';

/** Saving replaces all settings, so the compiler asks for each. */
type EverySetting = { [Name in keyof Required<TenantSettings>]: TenantSettings[Name] };

function settingsOf(field: FieldReader, before: Tenant | undefined): EverySetting {
  const number = (name: string): number | undefined => (field(name) === undefined ? undefined : Number(field(name)));
  // An empty list allows nothing, and shows as an empty field too. Saving must not turn it into no limit.
  const list = (name: 'channels' | 'roots'): string[] | undefined =>
    linesOf(field(name)) ?? (before?.[name]?.length === 0 ? [] : undefined);
  const limits = { costUsd: number('costUsd'), tokens: number('tokens'), runs: number('runs') };
  const hasBudget = Object.values(limits).some((limit) => limit !== undefined);
  const legalHold = field('legalHold') !== undefined;
  return {
    budget: hasBudget ? { ...limits, period: field('period') === 'day' ? 'day' : 'month' } : undefined,
    maxConcurrent: number('maxConcurrent'),
    weight: number('weight'),
    requestsPerMinute: number('requestsPerMinute'),
    models: linesOf(field('models')),
    channels: list('channels'),
    roots: list('roots'),
    retentionDays: number('retentionDays'),
    // Left out unless it was changed here, so that a hold that somebody placed meanwhile stays.
    legalHold: legalHold === (before?.legalHold ?? false) ? undefined : legalHold,
  };
}

interface Props {
  /** The one to edit. */
  tenant?: Tenant;
  /** Names that a new one must not replace. */
  taken?: string[];
  onSaved: () => void;
  onClose: () => void;
}

export function TenantDialog({ tenant: current, taken, onSaved, onClose }: Props): ReactNode {
  const { api } = useAccount();
  const [tenant] = useState(current);
  const budget = tenant?.budget;
  async function save(field: FieldReader): Promise<void> {
    const name = tenant?.name ?? field('name') ?? '';
    if (taken?.includes(name)) throw new Error(`There is a tenant called ${name} already.`);
    await api.call('setTenant', { params: { name }, body: settingsOf(field, tenant) });
    onSaved();
  }
  const list = (name: 'models' | 'channels' | 'roots', label: string, otherwise: string): ReactNode => (
    <TextField
      label={label}
      name={name}
      rows={2}
      placeholder={`One to a line. ${tenant?.[name]?.length === 0 ? 'None' : otherwise}, if left empty.`}
      defaultValue={tenant?.[name]?.join('\n')}
    />
  );
  const limit = { type: 'number', min: 0, placeholder: 'No limit' };
  return (
    <FormDialog title={tenant ? `Edit ${tenant.name}` : 'New tenant'} verb="Save" submit={save} onClose={onClose}>
      {!tenant && <Field label="Name" name="name" required />}
      <div className="pair">
        <Field {...limit} label="Budget in dollars" name="costUsd" step="any" defaultValue={budget?.costUsd} />
        <Field {...limit} label="Budget in tokens" name="tokens" defaultValue={budget?.tokens} />
        <Field {...limit} label="Budget in runs" name="runs" defaultValue={budget?.runs} />
        <Choice
          label="Budget period"
          name="period"
          options={{ month: 'Month', day: 'Day' }}
          defaultValue={budget?.period}
        />
        <Field {...limit} label="Sub-agents at once" name="maxConcurrent" defaultValue={tenant?.maxConcurrent} />
        <Field
          {...limit}
          label="Weight in a full lane"
          name="weight"
          step="any"
          placeholder="1"
          defaultValue={tenant?.weight}
        />
        <Field {...limit} label="Requests a minute" name="requestsPerMinute" defaultValue={tenant?.requestsPerMinute} />
        <Field
          {...limit}
          label="Erase after idle days"
          name="retentionDays"
          step="any"
          defaultValue={tenant?.retentionDays}
        />
      </div>
      {list('models', 'Models', 'All')}
      {list('channels', 'Channels', 'All')}
      {list('roots', 'Folders', 'The default')}
      <Checkbox label="Legal hold: erase nothing of this tenant" name="legalHold" defaultChecked={tenant?.legalHold} />
    </FormDialog>
  );
}
