import { useState, type ReactNode } from 'react';
import type { Tenant, TenantBudget } from '#contracts/tenants';
import { useAccount } from '../data/account.js';
import { useQuery } from '../data/useQuery.js';
import { linkTo } from '../shell/route.js';
import { Facts } from '../ui/badges.js';
import { Button } from '../ui/Button.js';
import { DialogButton } from '../ui/DialogButton.js';
import { formatCost, formatCount, plural } from '../ui/format.js';
import { Page } from '../ui/Page.js';
import { Pending } from '../ui/states.js';
import { TenantDialog } from './TenantDialog.js';

export function TenantsPage(): ReactNode {
  const { api } = useAccount();
  const { data, error, refresh } = useQuery((signal) => api.call('listTenants', { signal }), [], { poll: true });
  // The names that were taken when the dialog opened: one that a try of its own adds later is no clash.
  const [taken, setTaken] = useState<string[] | null>(null);
  const add = data && (
    <Button tone="primary" icon="plus" onClick={() => setTaken(data.tenants.map(({ name }) => name))}>
      New tenant
    </Button>
  );
  return (
    <Page title="Tenants" actions={add}>
      {!data && <Pending error={error} />}
      {data?.tenants.map((tenant) => (
        <Card key={tenant.name} tenant={tenant} onChanged={refresh} />
      ))}
      {taken && <TenantDialog taken={taken} onSaved={refresh} onClose={() => setTaken(null)} />}
    </Page>
  );
}

function describeBudget({ costUsd, tokens, runs, period }: TenantBudget): string {
  const limits = [costUsd && formatCost(costUsd), tokens && plural(tokens, 'token'), runs && plural(runs, 'run')];
  return `${limits.filter(Boolean).join(', ')} a ${period}`;
}

const listed = (names: string[] | undefined): string | undefined => names && (names.join(', ') || 'none');

function Card({ tenant, onChanged }: { tenant: Tenant; onChanged: () => void }): ReactNode {
  const { name, budget, maxConcurrent, weight, requestsPerMinute, models, channels, roots, retentionDays, legalHold } =
    tenant;
  const facts = {
    Budget: budget ? describeBudget(budget) : 'no limit',
    'Sub-agents': maxConcurrent ? `${formatCount(maxConcurrent)} at once` : 'no limit',
    Weight: weight?.toString(),
    Requests: requestsPerMinute ? `${formatCount(requestsPerMinute)} a minute` : 'no limit',
    Models: listed(models),
    Channels: listed(channels),
    Folders: listed(roots),
    Retention: retentionDays ? plural(retentionDays, 'day') : 'no limit',
  };
  return (
    <article className="card" aria-label={name}>
      <div className="line">
        <h2 className="clip">{name}</h2>
        {legalHold && <span className="tag warn">legal hold</span>}
        <a className="link push" href={linkTo({ page: 'usage', tenant: name })}>
          Usage
        </a>
        <DialogButton dialog={(close) => <TenantDialog tenant={tenant} onSaved={onChanged} onClose={close} />}>
          Edit
        </DialogButton>
      </div>
      <Facts facts={facts} />
    </article>
  );
}
