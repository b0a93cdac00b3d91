import type { GpuRequest, Resources } from '@berth/contracts';
import type { View } from '@berth/decider';

const MAX_SHAPES = 256;
/** Past this many requests the counts are halved, so that the mix follows what is asked for lately. */
const MEMORY_REQUESTS = 50_000;

export interface Shape extends Resources {
  gpu: View<GpuRequest> | undefined;
}

/** The shapes of request seen so far, and the share of each. It is replaced, never changed, so caches may key on it. */
export interface Mix {
  shapes: readonly (Shape & { share: number })[];
}

/** How often each shape has been asked for. */
export interface RequestCounts {
  counts: Map<string, { shape: Shape; count: number }>;
  total: number;
  /** The total when the mix was last drawn. */
  totalInMix: number;
  mix: Mix;
}

export function newRequestCounts(): RequestCounts {
  return { counts: new Map(), total: 0, totalInMix: 0, mix: { shapes: [] } };
}

export function shapeKey({ cpuMillis, memoryBytes, gpu }: Shape): string {
  const devices = gpu ? JSON.stringify([gpu.count, gpu.millis, gpu.models, gpu.memoryBytes]) : '';
  return `${cpuMillis} ${memoryBytes} ${devices}`;
}

/** Counts requests as they arrive. The mix is drawn again when they have grown by half, or by 4,000. */
export function countRequests(requests: RequestCounts, shape: Shape, count: number): void {
  if (count === 0) return;
  const key = shapeKey(shape);
  requests.counts.set(key, { shape, count: count + (requests.counts.get(key)?.count ?? 0) });
  requests.total += count;
  if (requests.total - requests.totalInMix >= Math.min(requests.totalInMix / 2, 4000)) redraw(requests);
}

function redraw(requests: RequestCounts): void {
  const scale = requests.total > MEMORY_REQUESTS ? MEMORY_REQUESTS / 2 / requests.total : 1;
  const commonest = [...requests.counts].sort(([, a], [, b]) => b.count - a.count);
  const kept = commonest.slice(0, 4 * MAX_SHAPES);
  requests.counts = new Map(kept.map(([key, { shape, count }]) => [key, { shape, count: count * scale }]));
  requests.total = requests.totalInMix = requests.total * scale;

  const mixed = commonest.slice(0, MAX_SHAPES).map(([, entry]) => entry);
  const mixedCount = mixed.reduce((sum, { count }) => sum + count, 0);
  requests.mix = {
    shapes: mixed.map(({ shape, count }) => ({
      cpuMillis: shape.cpuMillis,
      memoryBytes: shape.memoryBytes,
      gpu: shape.gpu,
      share: count / mixedCount,
    })),
  };
}
