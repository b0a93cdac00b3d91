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
      return sumUp([], branch.children.with(slot, descend(branch.children[slot], depth + 1)));
    }
    const nodes = branch?.nodes ?? [];
    const found = nodes.findIndex((other) => other.id === id);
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

function sumUp(nodes: Candidate[], children: (Branch | undefined)[]): Branch | undefined {
  const branch: Branch = {
    size: 0,
    free: noRoom(),
    usable: noRoom(),
    freeGpuMillis: 0,
    best: NO_BEST,
    nodes,
    children,
  };
  const include = (part: Candidate | Branch, size: number, gpuMillis: number, best: Best): void => {
    branch.size += size;
    branch.freeGpuMillis += gpuMillis;
    branch.best = better(branch.best, best);
    widen(branch.free, part.free);
    widen(branch.usable, part.usable);
  };
  for (const node of nodes) include(node, 1, freeGpuMillis(node.devices), { points: standing(node), id: node.id });
  for (const child of children) if (child) include(child, child.size, child.freeGpuMillis, child.best);
  return branch.size > 0 ? branch : undefined;
}

function noRoom(): Room {
  return { cpuMillis: -Infinity, memoryBytes: -Infinity, wholeGpus: 0, gpuMillis: 0 };
}

function widen(room: Room, other: Room): void {
  room.cpuMillis = Math.max(room.cpuMillis, other.cpuMillis);
  room.memoryBytes = Math.max(room.memoryBytes, other.memoryBytes);
  room.wholeGpus = Math.max(room.wholeGpus, other.wholeGpus);
  room.gpuMillis = Math.max(room.gpuMillis, other.gpuMillis);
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
