import { useState, type ReactNode } from 'react';
import { formatCount } from './format.js';

const SHOWN_CHARS = 1500;

/** Text from a model, a tool or a person. It is only ever a text node. */
export function LongText({ text, code }: { text: string; code?: boolean }): ReactNode {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > SHOWN_CHARS;
  return (
    <div className={code ? 'text code' : 'text'}>
      {cut ? `${text.slice(0, SHOWN_CHARS)}… ` : text}
      {cut && (
        <button type="button" className="link" onClick={() => setWhole(true)}>
          Show all {formatCount(text.length)} characters
        </button>
      )}
    </div>
  );
}
