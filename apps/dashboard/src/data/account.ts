import { createContext, use } from 'react';
import type { Offshoot } from '#client/offshoot';
import type { Identity } from '#contracts/admin';

export interface Account {
  api: Offshoot;
  me: Identity;
  canWrite: boolean;
}

export const AccountContext = createContext<Account | null>(null);

export function useAccount(): Account {
  const account = use(AccountContext);
  if (!account) throw new Error('Nobody is signed in');
  return account;
}
