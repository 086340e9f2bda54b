import { useEffect, useEffectEvent } from 'react';

const TEXT_FIELD = 'textarea, select, input:not([type=range], [type=checkbox])';

/** Single keys, which rest while a dialog is open or text is being typed. Escape leaves a text field. */
export function useShortcuts(actions: Record<string, (() => void) | false>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.key];
    const command = event.metaKey || (event.ctrlKey && !event.getModifierState('AltGraph'));
    if (!action || command || document.querySelector('dialog[open]')) return;
    if (event.target instanceof HTMLElement && event.target.matches(TEXT_FIELD)) {
      if (event.key === 'Escape') event.target.blur();
      return;
    }
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
}

export const focusOn = (selector: string) => (): void => document.querySelector<HTMLElement>(selector)?.focus();
