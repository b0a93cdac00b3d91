import type { GpuRequest, Resources } from '@berth/contracts';
import { freeGpuMillis, WHOLE_GPU, type Candidate } from './candidate';
import { allowsModel, canServe } from './gpus';
import { shapeKey, type Mix } from './mix';

/** How much worse a starved GPU is than a fragmented one, which some request may yet use. */
const STARVATION_WEIGHT = 3;
/** A GPU counts as fed with this share of the CPU and memory that requests ask for with one, on average. */
const FEEDING_SHARE = 0.9;

type Sizes = (Resources & { share: number })[];

/** The mix's requests for one kind of GPU share, with the CPU and memory that come with it. */
interface GpuDemand {
  gpu: GpuRequest;
  share: number;
  sizes: Sizes;
}

function shareThatFits(sizes: Sizes, free: Resources): number {
  let share = 0;
  for (const size of sizes) {
    if (size.cpuMillis <= free.cpuMillis && size.memoryBytes <= free.memoryBytes) share += size.share;
  }
  return share;
}

/** How much of a node's free capacity the requests of a mix could not use. */
export class Stranding {
  readonly gpuDemands: GpuDemand[];
  private readonly cpuOnly: Sizes;
  private readonly perGpuMilli: Resources;

  constructor({ shapes }: Mix) {
    const demands = new Map<string, GpuDemand>();
    const asked = { cpuMillis: 0, memoryBytes: 0, gpuMillis: 0 };
    for (const { gpu, ...size } of shapes) {
      if (!gpu) continue;
      const key = shapeKey({ cpuMillis: 0, memoryBytes: 0, gpu });
      const demand = demands.get(key) ?? { gpu, share: 0, sizes: [] };
      demand.share += size.share;
      demand.sizes.push(size);
      demands.set(key, demand);
      asked.cpuMillis += size.share * size.cpuMillis;
      asked.memoryBytes += size.share * size.memoryBytes;
      asked.gpuMillis += size.share * gpu.count * gpu.millis;
    }
    this.gpuDemands = [...demands.values()];
    this.cpuOnly = shapes.filter(({ gpu }) => !gpu);
    const scale = FEEDING_SHARE / (asked.gpuMillis || 1);
    this.perGpuMilli = { cpuMillis: asked.cpuMillis * scale, memoryBytes: asked.memoryBytes * scale };
  }

  /** In GPUs on a node that has them, and otherwise as a share of the node. */
  of(node: Candidate): number {
    if (node.devices.length === 0) return this.unusableShare(node);
    return (this.fragmentedMillis(node) + STARVATION_WEIGHT * this.starvedMillis(node)) / WHOLE_GPU;
  }

  /** The free GPU that a request could not use, on average: after Weng et al., "Beware of Fragmentation", ATC 2023. */
  private fragmentedMillis({ devices, free, traits }: Candidate): number {
    const freeMillis = freeGpuMillis(devices);
    let [weighed, total] = [0, 0];
    for (const { gpu, share, sizes } of freeMillis > 0 ? this.gpuDemands : []) {
      if (!traits.gpuModels.some((model) => allowsModel(gpu, model))) continue;
      let [serving, servingMillis] = [0, 0];
      for (const device of devices) {
        if (!canServe(device, gpu)) continue;
        serving += 1;
        servingMillis += device.freeMillis;
      }
      weighed += share * freeMillis - (serving >= gpu.count ? shareThatFits(sizes, free) * servingMillis : 0);
      total += share;
    }
    return total > 0 ? weighed / total : 0;
  }

  /** The free GPU that the node's free CPU or memory could not feed. */
  private starvedMillis({ devices, free }: Candidate): number {
    const { cpuMillis, memoryBytes } = this.perGpuMilli;
    const fedByCpu = cpuMillis > 0 ? free.cpuMillis / cpuMillis : Infinity;
    const fedByMemory = memoryBytes > 0 ? free.memoryBytes / memoryBytes : Infinity;
    return Math.max(0, freeGpuMillis(devices) - Math.min(fedByCpu, fedByMemory));
  }

  private unusableShare({ free, usable }: Candidate): number {
    const total = shareThatFits(this.cpuOnly, usable);
    const freeShare = (free.cpuMillis / (usable.cpuMillis || 1) + free.memoryBytes / (usable.memoryBytes || 1)) / 2;
    return total > 0 ? freeShare * (1 - shareThatFits(this.cpuOnly, free) / total) : 0;
  }
}
