import type { GpuRequest, GpuShare } from '@berth/contracts';
import type { View } from '@berth/decider';
import { afterTaking, freeGpuMillis, WHOLE_GPU, type Candidate, type Device, type Traits } from './candidate';
import { hasRoom } from './filters';
import type { FleetView } from './fleet';
import { canServe, sharesOf, tightestDevices } from './gpus';
import type { Mix, Shape } from './mix';
import { column, PackMemo, ROW_LENGTH, type BranchBest, type ShapeMemo } from './pack-memo';
import { scarcityScores } from './scarcity';
import { bounded, POINTS_PER_GPU } from './scores';
import type { Stranding } from './stranding';
import type { Strategy } from './strategy';
import { better, NO_BEST, type Best, type Branch } from './tree';

/** What each GPU left free adds to the cost, so that near ties go to the fuller node. */
const TIGHTNESS = 0.001;
const NO_CHILDREN: readonly BranchBest[] = [];

interface Fit {
  points: number;
  /** For a fraction of a GPU: what is free on the device to take it from. */
  deviceFreeMillis?: number;
}

/** Prefers the node, and the device, where a request strands the least capacity for the requests seen so far. */
export class PackStrategy implements Strategy {
  readonly name = 'packing';
  readonly scarcity: (traits: Traits) => number;
  private readonly memo: PackMemo;
  private readonly known: ShapeMemo;
  /** The best nodes of the branches that a search may ask about next. */
  private readonly frontier = new Map<Branch, BranchBest>();

  constructor(
    private readonly shape: Shape,
    mix: Mix,
    fleet: FleetView,
  ) {
    this.memo = PackMemo.of(mix);
    this.known = this.memo.shapeOf(shape);
    this.scarcity = scarcityScores(shape.gpu, this.memo.stranding, fleet);
  }

  fit(node: Candidate): number {
    return this.pointsOf(this.memo.groupOf(node), node);
  }

  /** A search asks about a pool's root first, and after that only about the children of what it has asked about. */
  ceiling(branch: Branch, { key }: Traits): Best {
    let best = this.frontier.get(branch);
    if (!best) this.known.bests.set(key, (best = this.bestOf(branch, this.known.bests.get(key))));
    for (const child of best.children) if (child) this.frontier.set(child.branch, child);
    return best;
  }

  devices(node: Candidate): GpuShare[] | undefined {
    const { gpu } = this.shape;
    return (
      gpu &&
      devicesFor(
        node.devices,
        gpu,
        bestFit(node, this.shape, this.strandedOn(node), this.memo.stranding).deviceFreeMillis,
      )
    );
  }

  private strandedOn(node: Candidate): number {
    return this.memo.stranded[this.memo.groupOf(node)] ?? 0;
  }

  private pointsOf(group: number, member: Candidate): number {
    const { points } = this.known;
    while (points.length <= group) points.push(NaN);
    const known = points[group] ?? NaN;
    if (!Number.isNaN(known)) return known;
    return (points[group] = bestFit(member, this.shape, this.strandedOn(member), this.memo.stranding).points);
  }

  private bestOf(branch: Branch, before: BranchBest | undefined): BranchBest {
    if (before?.branch === branch) return before;
    let best = NO_BEST;
    let children: BranchBest['children'] = NO_CHILDREN;
    if (hasRoom(branch.free, this.shape)) {
      if (branch.nodes.length > 0) best = this.bestOfLeaf(branch);
      else children = branch.children.map((child, slot) => child && this.bestOf(child, before?.children[slot]));
      for (const child of children) if (child) best = better(best, child);
    }
    return { points: best.points, id: best.id, branch, children };
  }

  private bestOfLeaf(branch: Branch): Best {
    const { nodes, figures } = this.memo.leafOf(branch);
    const { cpuMillis, memoryBytes, gpu } = this.shape;
    const gpuColumn = gpu?.millis === WHOLE_GPU ? column.wholeGpus : column.gpuMillis;
    const gpuWanted = (gpu?.millis === WHOLE_GPU ? gpu.count : gpu?.millis) ?? -Infinity;
    let bestPoints = -Infinity;
    let bestNode: Candidate | undefined;
    for (let slot = 0, row = 0; slot < nodes.length; slot++, row += ROW_LENGTH) {
      const node = nodes[slot];
      if (!node || (figures[row + gpuColumn] ?? 0) < gpuWanted) continue;
      if ((figures[row + column.cpuMillis] ?? 0) < cpuMillis || (figures[row + column.memoryBytes] ?? 0) < memoryBytes)
        continue;
      const points = (figures[row + column.reputation] ?? 0) + this.pointsOf(figures[row + column.group] ?? 0, node);
      if (points <= bestPoints) continue;
      bestPoints = points;
      bestNode = node;
    }
    return bestNode ? { points: bestPoints, id: bestNode.id } : NO_BEST;
  }
}

function devicesFor(devices: readonly Device[], gpu: View<GpuRequest>, freeMillis: number | undefined): GpuShare[] {
  const chosen = devices.find((device) => device.freeMillis === freeMillis && canServe(device, gpu));
  return chosen ? sharesOf([chosen], gpu) : tightestDevices(devices, gpu);
}

function bestFit(
  node: Candidate,
  { cpuMillis, memoryBytes, gpu }: Shape,
  strandedBefore: number,
  stranding: Stranding,
): Fit {
  const free = { cpuMillis: node.free.cpuMillis - cpuMillis, memoryBytes: node.free.memoryBytes - memoryBytes };
  const fitWith = (deviceFreeMillis?: number): Fit => {
    const devices = gpu ? afterTaking(node.devices, devicesFor(node.devices, gpu, deviceFreeMillis), 1) : node.devices;
    const left = freeGpuMillis(devices) / WHOLE_GPU + free.cpuMillis / (node.usable.cpuMillis || 1) / 10;
    // For each GPU asked, so that a request for eight stays within the same bounds as a request for one.
    const cost = (stranding.of(node, free, devices) - strandedBefore + TIGHTNESS * left) / (gpu?.count ?? 1);
    return { points: bounded(-POINTS_PER_GPU * cost, -5, 5), deviceFreeMillis };
  };
  if (!gpu || gpu.millis === WHOLE_GPU) return fitWith();

  const choices = new Set(node.devices.filter((device) => canServe(device, gpu)).map(({ freeMillis }) => freeMillis));
  const fits = [...choices].sort((a, b) => a - b).map(fitWith);
  return fits.reduce((best, fit) => (fit.points > best.points ? fit : best), fits[0] ?? { points: -5 });
}
