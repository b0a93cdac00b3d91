import { expect, it } from 'vitest';
import { formatDuration, parseDuration } from './duration';

it.each([
  ['250ms', 250],
  ['1.5s', 1500],
  ['1m30s', 90_000],
  ['1h 5m', 3_900_000],
  ['7d', 604_800_000],
  ['0', 0],
])('reads %s', (text, durationMs) => {
  expect(parseDuration(text)).toBe(durationMs);
});

it.each(['', '30', '-1s', '5 minutes', '1s!', '99999d'])('refuses %j', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

it('writes the two largest units', () => {
  expect([250, 45_400, 90_000, 3_605_000, 176_400_000].map(formatDuration)).toEqual([
    '250ms',
    '45s',
    '1m30s',
    '1h',
    '2d1h',
  ]);
});
