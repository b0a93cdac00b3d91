import type { Outcome } from '@berth/contracts';
import type { Sample } from '../enclosures/enclosure';

export type Peaks = Pick<Outcome, 'memoryPeakBytes' | 'cpu'>;

/** CPU time comes in steps of 10 ms, so a rate over a shorter span is mostly noise. */
const CPU_SPAN_MS = 1000;

export interface CpuReading {
  atMs: number;
  cpuMs: number;
}

/** Turns samples into peaks and an average. A figure for which there were too few stays undefined. */
export class UsageMeter {
  private memoryPeakBytes?: number;
  private peakMillis?: number;
  private throttledShare?: number;
  private spanStart?: CpuReading;
  private last?: CpuReading;

  /** `origin` is where the average begins, or else the first sample. `earlier` is what a previous agent saw. */
  constructor(
    private origin?: CpuReading,
    earlier: Peaks = {},
  ) {
    this.spanStart = origin;
    this.memoryPeakBytes = earlier.memoryPeakBytes;
    this.peakMillis = earlier.cpu?.peakMillis;
  }

  add(sample: Sample, atMs: number): void {
    this.memoryPeakBytes = Math.max(this.memoryPeakBytes ?? 0, sample.memoryBytes);
    this.throttledShare = sample.throttledShare;
    const reading = { atMs, cpuMs: Math.max(sample.cpuMs, this.last?.cpuMs ?? 0) };
    this.last = reading;
    this.origin ??= reading;
    this.spanStart ??= reading;
    const millis = rate(this.spanStart, reading);
    if (millis === undefined) return;
    this.peakMillis = Math.max(this.peakMillis ?? 0, millis);
    this.spanStart = reading;
  }

  peaks(): Peaks {
    const { memoryPeakBytes, origin, last, throttledShare } = this;
    const averageMillis = origin && last && rate(origin, last);
    if (averageMillis === undefined) return { memoryPeakBytes };
    const peakMillis = Math.max(this.peakMillis ?? 0, averageMillis);
    return { memoryPeakBytes, cpu: { peakMillis, averageMillis, throttledShare } };
  }

  /** A meter for the time from the last sample on. */
  next(): UsageMeter {
    return new UsageMeter(this.last);
  }
}

function rate(from: CpuReading, to: CpuReading): number | undefined {
  const spanMs = to.atMs - from.atMs;
  return spanMs < CPU_SPAN_MS ? undefined : Math.round(((to.cpuMs - from.cpuMs) / spanMs) * 1000);
}
