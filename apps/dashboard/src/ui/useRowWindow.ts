import { useLayoutEffect, useState, type RefObject } from 'react';

export const ROW_HEIGHT = 36;
const SPARE_ROWS = 8;

/** The range of rows that a scrolling element shows, and a few on either side. */
export function useRowWindow(scroller: RefObject<HTMLElement | null>): { from: number; to: number } {
  const [first, setFirst] = useState(0);
  const [fitting, setFitting] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = (): void => {
      setFirst(Math.floor(element.scrollTop / ROW_HEIGHT));
      setFitting(Math.ceil(element.clientHeight / ROW_HEIGHT));
    };
    const resizes = new ResizeObserver(measure);
    resizes.observe(element);
    element.addEventListener('scroll', measure, { passive: true });
    measure();
    return () => {
      resizes.disconnect();
      element.removeEventListener('scroll', measure);
    };
  }, [scroller]);
  return { from: Math.max(0, first - SPARE_ROWS), to: first + fitting + SPARE_ROWS };
}
