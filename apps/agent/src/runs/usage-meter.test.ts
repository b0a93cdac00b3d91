import { expect, it } from 'vitest';
import { UsageMeter } from './usage-meter';

it('leaves out what it has not measured', () => {
  const meter = new UsageMeter({ atMs: 0, cpuMs: 0 });
  expect(JSON.stringify(meter.peaks())).toBe('{}');
  meter.add({ memoryBytes: 5, cpuMs: 10 }, 100);
  expect(meter.peaks()).toEqual({ memoryPeakBytes: 5 });
});

it('takes the CPU peak over whole seconds, and the average over the whole run', () => {
  const meter = new UsageMeter({ atMs: 0, cpuMs: 0 });
  for (const [atMs, cpuMs, memoryBytes] of [
    [100, 400, 1],
    [1000, 500, 9],
    [2000, 2500, 3],
    [5000, 2500, 2],
  ]) {
    meter.add({ memoryBytes, cpuMs }, atMs);
  }
  expect(meter.peaks()).toEqual({ memoryPeakBytes: 9, cpu: { peakMillis: 2000, averageMillis: 500 } });

  const next = meter.next();
  next.add({ memoryBytes: 4, cpuMs: 2600 }, 6000);
  expect(next.peaks()).toEqual({ memoryPeakBytes: 4, cpu: { peakMillis: 100, averageMillis: 100 } });
});

it('keeps an earlier agent’s peaks, and does not take the CPU time before it for a burst', () => {
  const meter = new UsageMeter(undefined, { memoryPeakBytes: 50, cpu: { peakMillis: 700 } });
  meter.add({ memoryBytes: 1, cpuMs: 90_000 }, 0);
  meter.add({ memoryBytes: 1, cpuMs: 90_200 }, 1000);
  expect(meter.peaks()).toEqual({ memoryPeakBytes: 50, cpu: { peakMillis: 700, averageMillis: 200 } });
});
