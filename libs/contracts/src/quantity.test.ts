import { expect, it } from 'vitest';
import { parseBytes, parseMillis } from './quantity';

// The grammar is that of https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/quantity/.

it.each([
  ...['2', '2.', '2.0', '+2', '002', '2e0'].map((text) => [text, 2]),
  ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi'].map((suffix, index) => [`1.5${suffix}`, 1.5 * 1024 ** (index + 1)]),
  ...['k', 'M', 'G', 'T', 'P'].map((suffix, index) => [`.5${suffix}`, 1000 ** (index + 1) / 2]),
  ['0.0009765625Ei', 1024 ** 5],
  ['0.001E', 1e15],
  ['129e6', 129e6],
  ['1E3', 1000],
  ['1.5e+3', 1500],
  ['5000e-3', 5],
  ['128974848000m', 128974848],
  ['-0', 0],
])('reads %s as %d bytes', (text, bytes) => {
  expect(parseBytes(text)).toBe(bytes);
});

it.each([
  ['0.1', 100],
  ['4.35', 4350],
  ['1.5', 1500],
  ['250m', 250],
  ['1e-3', 1],
  ['1500000n', 2],
  ['2000u', 2],
  ['0.1m', 1],
])('reads %s CPUs as %d millicores, exactly or rounded up', (text, millis) => {
  expect(parseMillis(text)).toBe(millis);
});

it.each(['', '.', 'Mi', '1K', '1ki', '1MB', '1 Mi', '1e', '1e3Mi', '1.2.3', '0x10', '1,5', '-1', '1Ei', '1e999'])(
  'refuses %j, which is no quantity, is negative or cannot be held exactly',
  (text) => {
    expect(parseBytes(text)).toBeUndefined();
  },
);
