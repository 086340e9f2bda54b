import type { RefCallback } from 'react';

const NEAR_END_PX = 48;

/** A ref for the content of a scrolling element: keeps its end in view as it grows, unless the reader scrolled up. */
export const followEnd: RefCallback<HTMLElement> = (content) => {
  const scroller = content?.parentElement;
  if (!content || !scroller) return;
  let height = 0;
  const growth = new ResizeObserver(() => {
    if (height - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX) scroller.scrollTop = scroller.scrollHeight;
    height = scroller.scrollHeight;
  });
  growth.observe(content);
  return () => growth.disconnect();
};
