import type { ReactNode } from 'react';
import { useAction } from '../data/useAction.js';
import { Button } from './Button.js';
import { Dialog } from './Dialog.js';
import { Failure } from './states.js';

/** A field's trimmed value, or `undefined` when it was left empty. */
export type FieldReader = (name: string) => string | undefined;

interface Props {
  title: string;
  verb: string;
  tone?: 'primary' | 'danger';
  submit: (field: FieldReader) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A refusal leaves it open, with the reason and with what was typed. */
export function FormDialog({ title, verb, tone = 'primary', submit, onClose, children }: Props): ReactNode {
  const action = useAction();
  function send(form: HTMLFormElement): void {
    const values = new FormData(form);
    action.run(async () => {
      await submit((name) => (values.get(name) as string | null)?.trim() || undefined);
      onClose();
    });
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="form"
        onSubmit={(event) => {
          event.preventDefault();
          send(event.currentTarget);
        }}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
        }}
      >
        {children}
        <Failure error={action.error} />
        <footer>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone={tone} disabled={action.busy}>
            {verb}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
