import { expect, onTestFinished, test, vi } from 'vitest';
import { Deltas } from '../src/native/deltas.js';

test('no part holds half of an emoji, whether a size or a flush would cut it', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const parts: { text: string; offset: number }[] = [];
  const deltas = new Deltas(({ text, offset }) => parts.push({ text, offset }));
  for (const written of [`${'a'.repeat(1199)}😀 b\ud83d`, '\ude00']) {
    deltas.add('text', written);
    vi.runAllTimers();
  }
  expect(parts).toEqual([
    { text: 'a'.repeat(1199), offset: 0 },
    { text: '😀 b', offset: 1199 },
    { text: '😀', offset: 1203 },
  ]);
});
