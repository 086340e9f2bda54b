const STORED = 'offshoot.theme';

export function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(STORED) ?? 'system';
}

/** Switching to what the system prefers follows the system again. */
export function switchTheme(): void {
  const preferred = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem(STORED) ?? preferred) === 'dark' ? 'light' : 'dark';
  if (next === preferred) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, next);
  applyTheme();
}
