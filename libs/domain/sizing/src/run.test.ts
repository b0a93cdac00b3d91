import { bytes } from '@berth/builders';
import { expect, it } from 'vitest';
import { classify, demand, need } from './run';

it.each([
  [{ killed: false, ownLimit: true }, 10, 'met'],
  [{ killed: true }, 10, 'assumed'],
  [{ killed: false, anyLimit: true }, 10, 'assumed'],
  [undefined, 95, 'assumed'],
  [undefined, 94, 'clear'],
  [undefined, undefined, 'clear'],
  [{ killed: false, anyLimit: false }, 99, 'clear'],
  [{ killed: true, ownLimit: false, anyLimit: true }, 99, 'clear'],
  [{ killed: true, ownLimit: false, anyLimit: false }, 95, 'met'],
  [{ killed: true, ownLimit: false, anyLimit: false }, 94, 'starved'],
  [{ killed: true, ownLimit: false }, 99, 'starved'],
  [{ killed: false, ownLimit: false }, 100, 'clear'],
])('a run with %o that peaks at %s of 100 is %s', (oom, peakBytes, runClass) => {
  expect(classify({ oom, peakBytes, capBytes: 100 })).toBe(runClass);
});

it.each([
  ['3Gi', '4Gi'],
  ['7Gi', '8448Mi'],
  ['7680Mi', '8.75Gi'],
])('a peak of %s needs %s', (peak, needed) => {
  expect(need(bytes(peak))).toBe(bytes(needed));
});

it('a run demands more than its cap only if it may have met it', () => {
  const run = { capBytes: bytes('4Gi'), peakBytes: bytes('3.5Gi') };
  expect(demand(run)).toBe(bytes('4Gi'));
  expect(demand({ ...run, oom: { killed: true } })).toBe(bytes('5Gi'));
});
