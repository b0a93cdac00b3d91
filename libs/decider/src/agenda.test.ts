import fc from 'fast-check';
import { expect, it } from 'vitest';
import { dueKeys, newAgenda, noteChange, remind, settleAgenda } from './agenda';
import { clearTimer, dueBy, newTimers, nextDueMs, setTimer } from './timers';

it('keeps timers as a sorted list would', () => {
  const operation = fc.record({ key: fc.constantFrom(...'abcdefghijkl'), atMs: fc.option(fc.nat(20)) });
  const property = fc.property(fc.array(operation, { size: 'medium' }), fc.nat(20), (operations, nowMs) => {
    const [timers, plain] = [newTimers(), new Map()];
    for (const { key, atMs } of operations) {
      if (atMs === null) clearTimer(timers, key);
      else setTimer(timers, { key, atMs });
      plain.set(key, atMs);
    }
    const sorted = [...plain]
      .flatMap(([key, atMs]) => (atMs === null ? [] : { key, atMs }))
      .sort((a, b) => a.atMs - b.atMs || a.key.localeCompare(b.key));
    expect(dueBy(timers, nowMs)).toEqual(sorted.filter(({ atMs }) => atMs <= nowMs));
    expect(nextDueMs(timers)).toBe(sorted[0]?.atMs);
  });
  fc.assert(property, { seed: 1 });
});

it('settles only what a pass could have seen', () => {
  const agenda = newAgenda();
  noteChange(agenda, 'seen', { position: 5 });
  noteChange(agenda, 'changed since', { position: 6 });
  remind(agenda, 'was due', 100, { position: 5 });
  remind(agenda, 'set since', 100, { position: 6 });
  remind(agenda, 'due later', 101, { position: 5 });
  settleAgenda(agenda, { position: 5, nowMs: 100 });

  expect(dueKeys(agenda, 101)).toEqual(['changed since', 'due later', 'set since']);
});
