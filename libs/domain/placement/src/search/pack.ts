import type { GpuShare } from '@berth/contracts';
import { freeGpuMillis, WHOLE_GPU, withRun, type Candidate } from './candidate';
import { refuseRoom } from './filters';
import type { Fleet } from './fleet';
import { canServe, sharesOf, tightestDevices } from './gpus';
import { shapeKey, type Mix } from './mix';
import type { Request } from './request';
import { bounded } from './scores';
import { Stranding } from './stranding';
import type { Strategy } from './strategy';
import { better, NO_BEST, type Best, type Branch } from './tree';

const POINTS_PER_GPU = 0.5;
/** What each GPU left free adds to the cost, so that near ties go to the fuller node. */
const TIGHTNESS = 0.001;
const SCARCITY_WEIGHT = 4;
const MAX_PRESSURE = 1.2;
/** The caches of one mix are emptied when they hold this many entries. */
const MAX_CACHED = 200_000;

interface Fit {
  points: number;
  /** For a fraction of a GPU: what is free on the device to take it from. */
  deviceFreeMillis?: number;
}

interface ShapeCache {
  fits: Map<string, Fit>;
  ceilings: WeakMap<Branch, Best>;
}

/* Mixes, nodes and branches never change in place, so these caches only save time and cannot alter a decision. */
const byMix = new WeakMap<Mix, { stranding: Stranding; shapes: Map<string, ShapeCache>; entries: number }>();
const stateKeys = new WeakMap<Candidate, string>();

/** Equal for nodes that any request fits equally well. */
function stateKey(node: Candidate): string {
  let key = stateKeys.get(node);
  if (key === undefined) {
    const devices = node.devices.map(({ model, memoryBytes, freeMillis }) => [model, memoryBytes, freeMillis]);
    key = JSON.stringify([
      node.free.cpuMillis,
      node.free.memoryBytes,
      node.usable.cpuMillis,
      node.usable.memoryBytes,
      devices,
    ]);
    stateKeys.set(node, key);
  }
  return key;
}

/** Prefers the node, and the device, where the request strands the least capacity for the requests seen so far. */
export function packStrategy(request: Request, mix: Mix, fleet: Fleet): Strategy {
  const { gpu, limits } = request;
  const known = byMix.get(mix) ?? { stranding: new Stranding(mix), shapes: new Map<string, ShapeCache>(), entries: 0 };
  byMix.set(mix, known);
  if (known.entries > MAX_CACHED) {
    known.shapes.clear();
    known.entries = 0;
  }
  const shape = shapeKey({ ...limits, gpu });
  const cache = known.shapes.get(shape) ?? { fits: new Map<string, Fit>(), ceilings: new WeakMap<Branch, Best>() };
  known.shapes.set(shape, cache);

  const fitOf = (node: Candidate): Fit => {
    const key = stateKey(node);
    let fit = cache.fits.get(key);
    if (!fit) {
      cache.fits.set(key, (fit = bestFit(node, request, known.stranding)));
      known.entries += 1;
    }
    return fit;
  };

  const ceiling = (branch: Branch): Best => {
    if (refuseRoom(branch.free, request)) return NO_BEST;
    let best = cache.ceilings.get(branch);
    if (best) return best;
    best = NO_BEST;
    for (const child of branch.children) if (child) best = better(best, ceiling(child));
    for (const node of branch.nodes) {
      if (!refuseRoom(node.free, request))
        best = better(best, { points: node.reputation + fitOf(node).points, id: node.id });
    }
    cache.ceilings.set(branch, best);
    return best;
  };

  const pressures = gpu && modelPressures(known.stranding, fleet);
  return {
    name: 'packing',
    fit: (node) => fitOf(node).points,
    ceiling,
    scarcity: ({ gpuModels }) => {
      const pressure = Math.max(0, ...gpuModels.map((model) => pressures?.get(model) ?? 0));
      const cost = ((gpu?.millis ?? 0) / WHOLE_GPU) * SCARCITY_WEIGHT * Math.min(pressure, MAX_PRESSURE) ** 4;
      return bounded(-POINTS_PER_GPU * cost, -5, 0);
    },
    devices: (node) => gpu && devicesFor(node, request, fitOf(node).deviceFreeMillis),
  };
}

function devicesFor({ devices }: Candidate, { gpu }: Request, freeMillis: number | undefined): GpuShare[] | undefined {
  if (!gpu) return undefined;
  const chosen = devices.find((device) => device.freeMillis === freeMillis && canServe(device, gpu));
  return chosen ? sharesOf([chosen], gpu) : tightestDevices(devices, gpu);
}

function bestFit(node: Candidate, request: Request, stranding: Stranding): Fit {
  const { gpu, limits } = request;
  const before = stranding.of(node);
  const fitWith = (deviceFreeMillis?: number): Fit => {
    const after = withRun(node, { ...limits, gpus: devicesFor(node, request, deviceFreeMillis) });
    const left = freeGpuMillis(after.devices) / WHOLE_GPU + after.free.cpuMillis / (after.usable.cpuMillis || 1) / 10;
    // For each GPU asked, so that a request for eight stays within the same bounds as a request for one.
    const cost = (stranding.of(after) - before + TIGHTNESS * left) / (gpu?.count ?? 1);
    return { points: bounded(-POINTS_PER_GPU * cost, -5, 5), deviceFreeMillis };
  };
  if (!gpu || gpu.millis === WHOLE_GPU) return fitWith();

  const choices = new Set(node.devices.filter((device) => canServe(device, gpu)).map(({ freeMillis }) => freeMillis));
  const fits = [...choices].sort((a, b) => a - b).map(fitWith);
  return fits.reduce((best, fit) => (fit.points > best.points ? fit : best), fits[0] ?? { points: -5 });
}

/**
 * How much requests that name a model compete for it: the sum, over the named sets that hold the model, of the set's
 * share of the demand divided by its share of the free GPUs. Work that could go anywhere should leave such models alone.
 */
function modelPressures({ gpuDemands }: Stranding, fleet: Fleet): Map<string, number> {
  const free = new Map<string, number>();
  let allFree = 0;
  for (const { traits, root } of fleet.pools()) {
    if (traits.availability !== 'ready') continue;
    allFree += root.freeGpuMillis;
    for (const model of traits.gpuModels)
      free.set(model, (free.get(model) ?? 0) + root.freeGpuMillis / traits.gpuModels.length);
  }

  const asked = gpuDemands.reduce((sum, { gpu, share }) => sum + share * gpu.count * gpu.millis, 0);
  const pressures = new Map<string, number>();
  for (const { gpu, share } of gpuDemands) {
    if (!gpu.models) continue;
    const freeInSet = gpu.models.reduce((sum, model) => sum + (free.get(model) ?? 0), 0);
    const pressure = (share * gpu.count * gpu.millis) / asked / (Math.max(freeInSet, 1) / Math.max(allFree, 1));
    for (const model of gpu.models) pressures.set(model, (pressures.get(model) ?? 0) + pressure);
  }
  return pressures;
}
