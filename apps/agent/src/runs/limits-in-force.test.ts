import { MiB } from '@berth/contracts';
import { expect, it } from 'vitest';
import { limitsInForce } from './limits-in-force';

it.each([
  { asked: 800, current: 400, used: 390, cap: 800 },
  { asked: 200, current: 400, used: 50, cap: 200 },
  { asked: 100, current: 400, used: 205, cap: 226 },
  { asked: 100, current: 400, used: 390, cap: 400 },
  { asked: 100, current: 0, used: 205, cap: 226 },
  { asked: 0, current: 400, used: 205, cap: 0 },
  { asked: 100, current: 400, used: undefined, cap: 400 },
  { asked: 100, current: 0, used: undefined, cap: 0 },
])('caps at $cap a run that has $current, uses $used and is asked for $asked', ({ asked, current, used, cap }) => {
  const sized = (mebibytes, cpuMillis) => ({ cpuMillis, memoryBytes: mebibytes * MiB });
  expect(limitsInForce(sized(asked, 2), sized(current, 1), used && used * MiB)).toEqual(sized(cap, 2));
});
