import type { GpuRequest, Resources } from '@berth/contracts';
import type { View } from '@berth/decider';
import { freeGpuMillis, WHOLE_GPU, type Candidate, type Device, type Traits } from './candidate';
import { allowsModel, suits } from './gpus';
import type { Mix, Shape } from './mix';

/** How much worse a starved GPU is than a fragmented one, which some request may yet use. */
const STARVATION_WEIGHT = 3;
/** A GPU counts as fed with this share of the CPU and memory that requests ask for with one, on average. */
const FEEDING_SHARE = 0.9;

type Shared = Shape & { share: number };

/** The CPU and memory of some requests, with the share of each. */
class Sizes {
  share = 0;
  /** Weighted by share. */
  readonly asked = { cpuMillis: 0, memoryBytes: 0 };
  private readonly largest = { cpuMillis: 0, memoryBytes: 0 };
  private readonly sizes: Shared[] = [];

  add(size: Shared): void {
    this.sizes.push(size);
    this.share += size.share;
    for (const key of ['cpuMillis', 'memoryBytes'] as const) {
      this.asked[key] += size.share * size[key];
      this.largest[key] = Math.max(this.largest[key], size[key]);
    }
  }

  shareThatFits({ cpuMillis, memoryBytes }: Resources): number {
    if (this.largest.cpuMillis <= cpuMillis && this.largest.memoryBytes <= memoryBytes) return this.share;
    let share = 0;
    for (const size of this.sizes)
      if (size.cpuMillis <= cpuMillis && size.memoryBytes <= memoryBytes) share += size.share;
    return share;
  }
}

/** The requests for one kind of GPU share. `picky` ones cannot take just any device of the node. */
interface GpuDemand {
  gpu: View<GpuRequest>;
  picky: boolean;
  sizes: Sizes;
}

/** How much of a node's free capacity the requests of a mix could not use. */
export class Stranding {
  /** The sets of models that requests name, with each set's share of all the GPU demand. */
  readonly namedSets: { models: string[]; share: number }[];
  private readonly cpuOnly = new Sizes();
  private readonly perGpuMilli: Resources;
  private readonly demandsByPool = new Map<string, GpuDemand[]>();

  constructor(private readonly mix: Mix) {
    const asked = { cpuMillis: 0, memoryBytes: 0, gpuMillis: 0 };
    const named = new Map<string, { models: string[]; millis: number }>();
    for (const shape of mix.shapes) {
      const { gpu, share } = shape;
      if (!gpu) {
        this.cpuOnly.add(shape);
        continue;
      }
      const millis = share * gpu.count * gpu.millis;
      asked.cpuMillis += share * shape.cpuMillis;
      asked.memoryBytes += share * shape.memoryBytes;
      asked.gpuMillis += millis;
      const key = JSON.stringify(gpu.models);
      if (gpu.models)
        named.set(key, { models: [...new Set(gpu.models)], millis: millis + (named.get(key)?.millis ?? 0) });
    }
    this.namedSets = Array.from(named.values(), ({ models, millis }) => ({ models, share: millis / asked.gpuMillis }));
    const scale = FEEDING_SHARE / (asked.gpuMillis || 1);
    this.perGpuMilli = { cpuMillis: asked.cpuMillis * scale, memoryBytes: asked.memoryBytes * scale };
  }

  /** What would be stranded on a node with this much free: in GPUs if it has any, and otherwise as a share of it. */
  of({ traits, usable }: Candidate, free: Resources, devices: readonly Device[]): number {
    if (devices.length === 0) return this.unusableShare(free, usable);
    const freeMillis = freeGpuMillis(devices);
    if (freeMillis === 0) return 0;
    const fragmentedMillis = freeMillis - this.usableMillis(this.demandsOn(traits), free, devices, freeMillis);
    return (fragmentedMillis + STARVATION_WEIGHT * Math.max(0, freeMillis - this.fedMillis(free))) / WHOLE_GPU;
  }

  /** The free GPU that a request could use, on average: after Weng et al., "Beware of Fragmentation", ATC 2023. */
  private usableMillis(demands: GpuDemand[], free: Resources, devices: readonly Device[], freeMillis: number): number {
    let usable = 0;
    let total = 0;
    for (const { gpu, picky, sizes } of demands) {
      let serving = 0;
      let servingMillis = 0;
      for (const device of devices) {
        if (device.freeMillis < gpu.millis || (picky && !suits(device, gpu))) continue;
        serving += 1;
        servingMillis += device.freeMillis;
      }
      if (serving >= gpu.count) usable += sizes.shareThatFits(free) * servingMillis;
      total += sizes.share;
    }
    return total > 0 ? usable / total : freeMillis;
  }

  /** The GPU that this much CPU and memory could feed. */
  private fedMillis(free: Resources): number {
    const { cpuMillis, memoryBytes } = this.perGpuMilli;
    return Math.min(
      cpuMillis > 0 ? free.cpuMillis / cpuMillis : Infinity,
      memoryBytes > 0 ? free.memoryBytes / memoryBytes : Infinity,
    );
  }

  /** Of the resource that the mix would use up first on such a node. What is left of the other is no loss. */
  private unusableShare(free: Resources, usable: Resources): number {
    const { cpuOnly } = this;
    const total = cpuOnly.shareThatFits(usable);
    const cpuBound = cpuOnly.asked.cpuMillis * usable.memoryBytes >= cpuOnly.asked.memoryBytes * usable.cpuMillis;
    const scarce = cpuBound ? 'cpuMillis' : 'memoryBytes';
    return total > 0 ? (free[scarce] / (usable[scarce] || 1)) * (1 - cpuOnly.shareThatFits(free) / total) : 0;
  }

  /** The requests that allow one of a pool's models, with those merged that its devices cannot tell apart. */
  private demandsOn({ key, gpuModels }: Traits): GpuDemand[] {
    const known = this.demandsByPool.get(key);
    if (known) return known;
    const demands = new Map<string, GpuDemand>();
    for (const shape of this.mix.shapes) {
      const { gpu } = shape;
      if (!gpu || !gpuModels.some((model) => allowsModel(gpu, model))) continue;
      const picky = gpu.memoryBytes !== undefined || !gpuModels.every((model) => allowsModel(gpu, model));
      const kind = JSON.stringify([gpu.count, gpu.millis, picky && [gpu.models, gpu.memoryBytes]]);
      const demand = demands.get(kind) ?? { gpu, picky, sizes: new Sizes() };
      demand.sizes.add(shape);
      demands.set(kind, demand);
    }
    const merged = [...demands.values()];
    this.demandsByPool.set(key, merged);
    return merged;
  }
}
