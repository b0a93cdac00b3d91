import { sameResources } from '@berth/contracts';
import { freeGpuMillis, type Candidate, type Room } from './candidate';
import { standing } from './scores';

const LEAF_SIZE = 16;
const BITS_PER_LEVEL = 3;
const MAX_DEPTH = 10;

/** The highest score among some nodes, and the lowest id that has it. */
export interface Best {
  points: number;
  id: string;
}

/**
 * A hash trie of nodes in which each branch sums up those beneath it, so that a search can skip every branch that has
 * no room or cannot win. An update copies one path and shares the rest.
 */
export interface Branch {
  size: number;
  free: Room;
  usable: Room;
  freeGpuMillis: number;
  best: Best;
  /** A leaf has nodes and no children. */
  nodes: Candidate[];
  children: (Branch | undefined)[];
}

export const NO_BEST: Best = { points: -Infinity, id: '' };

export function better(a: Best, b: Best): Best {
  return a.points > b.points || (a.points === b.points && a.id <= b.id) ? a : b;
}

/** The tree with `node` in the place of `id`, or without that id if `node` is undefined. */
export function put(root: Branch | undefined, id: string, node: Candidate | undefined): Branch | undefined {
  const hash = hashOf(id);
  const descend = (branch: Branch | undefined, depth: number): Branch | undefined => {
    if (branch?.children.length) {
      const slot = slotOf(hash, depth);
      const [before, after] = [branch.children[slot], descend(branch.children[slot], depth + 1)];
      return sumUp([], branch.children.with(slot, after), before?.usable === after?.usable ? branch.usable : undefined);
    }
    const nodes = branch?.nodes ?? [];
    const found = nodes.findIndex((other) => other.id === id);
    const before = nodes[found];
    if (node && before && sameRoom(before.usable, node.usable))
      return sumUp(nodes.with(found, node), [], branch?.usable);
    return grow(nodes.toSpliced(found < 0 ? nodes.length : found, 1, ...(node ? [node] : [])), depth);
  };
  return descend(root, 0);
}

function grow(nodes: Candidate[], depth: number): Branch | undefined {
  if (nodes.length <= LEAF_SIZE || depth === MAX_DEPTH) return sumUp(nodes, []);
  const inSlot = (slot: number): Candidate[] => nodes.filter(({ id }) => slotOf(hashOf(id), depth) === slot);
  return sumUp(
    [],
    Array.from({ length: 2 ** BITS_PER_LEVEL }, (_, slot) => grow(inSlot(slot), depth + 1)),
  );
}

/** `usable` is given where it is known not to have changed, as after a booking. */
function sumUp(nodes: Candidate[], children: (Branch | undefined)[], usable?: Room): Branch | undefined {
  const parts = nodes.length > 0 ? nodes : children.filter((child) => child !== undefined);
  let [size, gpuMillis, best] = [nodes.length, 0, NO_BEST];
  for (const node of nodes) {
    const points = standing(node);
    gpuMillis += freeGpuMillis(node.devices);
    if (points >= best.points) best = better(best, { points, id: node.id });
  }
  for (const child of children) {
    if (!child) continue;
    size += child.size;
    gpuMillis += child.freeGpuMillis;
    best = better(best, child.best);
  }
  if (size === 0) return undefined;
  const free = widest(parts, 'free');
  return { size, free, usable: usable ?? widest(parts, 'usable'), freeGpuMillis: gpuMillis, best, nodes, children };
}

function widest(parts: readonly (Candidate | Branch)[], kind: 'free' | 'usable'): Room {
  let cpuMillis = -Infinity;
  let memoryBytes = -Infinity;
  let wholeGpus = 0;
  let gpuMillis = 0;
  for (const part of parts) {
    const room = kind === 'free' ? part.free : part.usable;
    cpuMillis = Math.max(cpuMillis, room.cpuMillis);
    memoryBytes = Math.max(memoryBytes, room.memoryBytes);
    wholeGpus = Math.max(wholeGpus, room.wholeGpus);
    gpuMillis = Math.max(gpuMillis, room.gpuMillis);
  }
  return { cpuMillis, memoryBytes, wholeGpus, gpuMillis };
}

function sameRoom(a: Room, b: Room): boolean {
  return sameResources(a, b) && a.wholeGpus === b.wholeGpus;
}

function slotOf(hash: number, depth: number): number {
  return (hash >>> (depth * BITS_PER_LEVEL)) % 2 ** BITS_PER_LEVEL;
}

/** FNV-1a, with its high bits folded into the low ones, which it mixes poorly. */
function hashOf(id: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < id.length; index++) hash = Math.imul(hash ^ id.charCodeAt(index), 0x01000193);
  return hash ^ (hash >>> 15);
}
