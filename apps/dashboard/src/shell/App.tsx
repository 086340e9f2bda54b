import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { hasCode } from '#client/errors';
import { Offshoot } from '#client/offshoot';
import { AccountContext } from '../data/account.js';
import { useQuery } from '../data/useQuery.js';
import { Pending } from '../ui/states.js';
import { currentKey, keepKey } from './credentials.js';
import { Shell } from './Shell.js';
import { SignIn } from './SignIn.js';

/** Few, so that an outage shows at once. Each view then tries again by itself. */
const RETRIES = 1;
/** What a header can carry. */
const KEY_SHAPE = /^[!-~][ -~]*$/;

export function App(): ReactNode {
  const [key, setKey] = useState(currentKey);
  const [refused, setRefused] = useState(false);
  useEffect(() => {
    const takeKey = (): void => setKey(currentKey());
    addEventListener('hashchange', takeKey);
    return () => removeEventListener('hashchange', takeKey);
  }, []);

  function changeKey(next: string | null, wasRefused = false): void {
    keepKey(next);
    setKey(next);
    setRefused(wasRefused);
  }

  if (!key || !KEY_SHAPE.test(key)) return <SignIn refused={refused || key !== null} onKey={changeKey} />;
  return <SignedIn key={key} apiKey={key} signOut={(wasRefused) => changeKey(null, wasRefused)} />;
}

function SignedIn({ apiKey, signOut }: { apiKey: string; signOut: (refused: boolean) => void }): ReactNode {
  const api = useMemo(() => new Offshoot({ url: location.origin, apiKey, retries: RETRIES }), [apiKey]);
  const { data: me, error } = useQuery((signal) => api.call('whoAmI', { signal }), [api], { poll: true });
  const refused = hasCode(error, 'unauthorized');
  useEffect(() => {
    if (refused) signOut(true);
  }, [refused]);
  const account = useMemo(() => me && { api, me, canWrite: me.role !== 'auditor' }, [api, JSON.stringify(me)]);

  if (!account) return <Pending error={error} />;
  return (
    <AccountContext value={account}>
      <Shell onSignOut={() => signOut(false)} />
    </AccountContext>
  );
}
