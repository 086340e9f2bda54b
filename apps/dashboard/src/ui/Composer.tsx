import { useState, type ReactNode } from 'react';
import { useAction } from '../data/useAction.js';
import { Button } from './Button.js';
import { Failure } from './states.js';

interface Props {
  label: string;
  verb: string;
  send: (text: string) => Promise<unknown>;
}

/** Enter sends and Shift+Enter breaks the line. The text stays until the server has taken it. */
export function Composer({ label, verb, send }: Props): ReactNode {
  const [text, setText] = useState('');
  const action = useAction();
  const empty = text.trim() === '';
  function submit(): void {
    if (empty) return;
    action.run(async () => {
      await send(text.trim());
      setText((typed) => (typed.startsWith(text) ? typed.slice(text.length) : typed));
    });
  }
  return (
    <div className="composer">
      <Failure error={action.error} />
      <textarea
        aria-label={label}
        placeholder={label}
        rows={1}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          submit();
        }}
      />
      <Button tone="primary" disabled={empty || action.busy} onClick={submit}>
        {verb}
      </Button>
    </div>
  );
}
