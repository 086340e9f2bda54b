import { once } from 'node:events';
import type * as HtmlToText from 'html-to-text';
import { startThread, type ThreadMain } from '../code/thread.js';

/** In a thread, because badly nested markup takes the parser quadratic time. */
export async function readableText(html: string, url: string, signal: AbortSignal): Promise<string> {
  const thread = startThread(convertPage, { html, url }, { maxOldGenerationSizeMb: 256 });
  try {
    const [text] = (await once(thread, 'message', { signal })) as [string];
    return text;
  } finally {
    void thread.on('error', () => {}).terminate();
  }
}

const convertPage: ThreadMain<{ html: string; url: string }> = ({ html, url }, port, load) => {
  const { convert } = load('html-to-text') as typeof HtmlToText;
  const each = (selectors: string, rule: object): HtmlToText.SelectorDefinition[] =>
    selectors.split(' ').map((selector) => ({ selector, ...rule }));
  let base: string | undefined;
  const absolute = (href: string): string => URL.parse(href, base ?? url)?.href ?? href;
  const setBase: HtmlToText.FormatCallback = ({ attribs }) => {
    base ??= URL.parse((attribs as { href: string }).href, url)?.href;
  };
  const text = convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    // The whole document: a browser also shows what lies outside the body tag.
    baseElements: { selectors: [] },
    formatters: { setBase },
    selectors: [
      ...each('script style template nav svg img [hidden]', { format: 'skip' }),
      // A page that hides all of itself does so until its scripts have run.
      ...each('html[hidden] body[hidden]', { format: 'block' }),
      ...each('base[href]', { format: 'setBase' }),
      ...each('h1 h2 h3 h4 h5 h6', { options: { uppercase: false } }),
      ...each('title tr dt dd', { format: 'block' }),
      ...each('td th', { format: 'inlineSurround', options: { suffix: ' | ' } }),
      ...each('a', { options: { pathRewrite: absolute, hideLinkHrefIfSameAsText: true } }),
      ...each('a[href^="#"]', { format: 'inline' }),
    ],
  });
  port.postMessage(text.trim());
};
