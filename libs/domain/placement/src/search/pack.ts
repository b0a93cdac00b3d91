import type { GpuRequest, GpuShare } from '@berth/contracts';
import { afterTaking, freeGpuMillis, WHOLE_GPU, type Candidate, type Device, type Traits } from './candidate';
import { hasRoom } from './filters';
import type { Fleet } from './fleet';
import { canServe, sharesOf, tightestDevices } from './gpus';
import { shapeKey, type Mix, type Shape } from './mix';
import { scarcityScores } from './scarcity';
import { bounded, POINTS_PER_GPU } from './scores';
import { Stranding } from './stranding';
import type { Strategy } from './strategy';
import { better, NO_BEST, type Best, type Branch } from './tree';

/** What each GPU left free adds to the cost, so that near ties go to the fuller node. */
const TIGHTNESS = 0.001;
/** A memo is dropped when it has scored this many fits. */
const MAX_FITS = 200_000;

interface Fit {
  points: number;
  /** For a fraction of a GPU: what is free on the device to take it from. */
  deviceFreeMillis?: number;
}

/** What nodes in one and the same state share. */
interface Group {
  stranded: number;
  /** By the number of the shape. */
  fits: (Fit | undefined)[];
}

/** A branch's best node for one shape. It holds for as long as the tree still has that very branch. */
interface Shadow {
  branch: Branch;
  best: Best;
  children: (Shadow | undefined)[];
  /** One for each node of a leaf. */
  scores: Best[];
}

/** The scores under one mix. Mixes, nodes and branches never change in place, so this cannot alter a decision. */
class Memo {
  readonly stranding: Stranding;
  fits = 0;
  private readonly groups = new Map<string, Group>();
  private readonly groupOfNode = new WeakMap<Candidate, Group>();
  private readonly shapes = new Map<string, { number: number; shadows: Map<string, Shadow> }>();

  constructor(mix: Mix) {
    this.stranding = new Stranding(mix);
  }

  shapeOf(shape: Shape): { number: number; shadows: Map<string, Shadow> } {
    const key = shapeKey(shape);
    const known = this.shapes.get(key) ?? { number: this.shapes.size, shadows: new Map<string, Shadow>() };
    this.shapes.set(key, known);
    return known;
  }

  groupOf(node: Candidate): Group {
    let group = this.groupOfNode.get(node);
    if (group) return group;
    const { free, usable, devices } = node;
    const gpus = devices
      .map(({ model, memoryBytes = 0, freeMillis }) => `${freeMillis} ${memoryBytes} ${model}`)
      .sort();
    const key = `${free.cpuMillis} ${free.memoryBytes} ${usable.cpuMillis} ${usable.memoryBytes} ${gpus.join('\0')}`;
    group = this.groups.get(key) ?? { stranded: this.stranding.of(node, free, devices), fits: [] };
    this.groups.set(key, group);
    this.groupOfNode.set(node, group);
    return group;
  }
}

const memos = new WeakMap<Mix, Memo>();

function memoOf(mix: Mix): Memo {
  let memo = memos.get(mix);
  if (!memo || memo.fits > MAX_FITS) memos.set(mix, (memo = new Memo(mix)));
  return memo;
}

/** Prefers the node, and the device, where a request strands the least capacity for the requests seen so far. */
export function packStrategy(shape: Shape, mix: Mix, fleet: Fleet): Strategy {
  const { gpu } = shape;
  const memo = memoOf(mix);
  const { number, shadows } = memo.shapeOf(shape);

  const fitOf = (node: Candidate): Fit => {
    const { fits, stranded } = memo.groupOf(node);
    if (!fits[number]) memo.fits += 1;
    return (fits[number] ??= bestFit(node, shape, stranded, memo.stranding));
  };

  const open = new Map<Branch, Shadow>();
  const shade = (branch: Branch, before: Shadow | undefined): Shadow => {
    if (before?.branch === branch) return before;
    if (!hasRoom(branch.free, shape)) return { branch, best: NO_BEST, children: [], scores: [] };
    const children = branch.children.map((child, slot) => child && shade(child, before?.children[slot]));
    const scores = branch.nodes.map((node, slot) => {
      const known = before?.branch.nodes[slot] === node ? before.scores[slot] : undefined;
      return (
        known ?? (hasRoom(node.free, shape) ? { points: node.reputation + fitOf(node).points, id: node.id } : NO_BEST)
      );
    });
    let best = scores.reduce(better, NO_BEST);
    for (const child of children) if (child) best = better(best, child.best);
    return { branch, best, children, scores };
  };

  // A search asks about a pool's root first, and after that only about the children of what it has asked about.
  const ceiling = (branch: Branch, { key }: Traits): Best => {
    let shadow = open.get(branch);
    if (!shadow) shadows.set(key, (shadow = shade(branch, shadows.get(key))));
    for (const child of shadow.children) if (child) open.set(child.branch, child);
    return shadow.best;
  };

  return {
    name: 'packing',
    fit: (node) => fitOf(node).points,
    ceiling,
    scarcity: scarcityScores(gpu, memo.stranding, fleet),
    devices: (node) => gpu && devicesFor(node.devices, gpu, fitOf(node).deviceFreeMillis),
  };
}

function devicesFor(devices: readonly Device[], gpu: GpuRequest, freeMillis: number | undefined): GpuShare[] {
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
