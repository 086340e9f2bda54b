const STORED = 'offshoot.key';
const KEY_LINK = /^#key=(.*)$/;

/** The key of this tab. One that came in a sign-in link replaces it, and leaves the address bar. */
export function currentKey(): string | null {
  const linked = KEY_LINK.exec(location.hash)?.[1];
  if (linked !== undefined) {
    history.replaceState(null, '', location.pathname);
    // A key may hold a plus sign, which is no space here.
    keepKey(new URLSearchParams(`key=${linked.replaceAll('+', '%2B')}`).get('key'));
  }
  return sessionStorage.getItem(STORED);
}

export function keepKey(key: string | null): void {
  if (key) sessionStorage.setItem(STORED, key);
  else sessionStorage.removeItem(STORED);
}
