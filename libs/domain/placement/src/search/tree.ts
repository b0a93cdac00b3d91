import { hashText } from '@berth/contracts';
import { freeGpuMillis, isSameSize, type Candidate, type Room } from './candidate';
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
  nodes: readonly Candidate[];
  children: readonly (Branch | undefined)[];
}

export const NO_BEST: Best = { points: -Infinity, id: '' };

export function better(a: Best, b: Best): Best {
  return a.points > b.points || (a.points === b.points && a.id <= b.id) ? a : b;
}

/** The tree with `node` in the place of `id`, or without that id if `node` is undefined. */
export function put(root: Branch | undefined, id: string, node: Candidate | undefined): Branch | undefined {
  return putBeneath(root, 0, hashOf(id), id, node);
}

/** The tree with new bookings on some of its nodes. Each branch above them is summed up once. */
export function withBookings(branch: Branch, booked: readonly Candidate[], depth = 0): Branch {
  const [nodes, children] = [branch.nodes.slice(), branch.children.slice()];
  const bySlot: (Candidate[] | undefined)[] = [];
  for (const node of booked) {
    if (children.length > 0) (bySlot[slotOf(hashOf(node.id), depth)] ??= []).push(node);
    else nodes[nodes.findIndex(({ id }) => id === node.id)] = node;
  }
  children.forEach((child, slot) => {
    if (child && bySlot[slot]) children[slot] = withBookings(child, bySlot[slot], depth + 1);
  });
  return sumUp(nodes, children, branch.usable) ?? branch;
}

/* A copy that is then written to is several times faster than `with`. */
function putBeneath(
  branch: Branch | undefined,
  depth: number,
  hash: number,
  id: string,
  node: Candidate | undefined,
): Branch | undefined {
  if (branch?.children.length) {
    const children = branch.children.slice();
    const slot = slotOf(hash, depth);
    const before = children[slot];
    children[slot] = putBeneath(before, depth + 1, hash, id, node);
    return sumUp([], children, before?.usable === children[slot]?.usable ? branch.usable : undefined);
  }
  const nodes = branch?.nodes.slice() ?? [];
  const found = nodes.findIndex((other) => other.id === id);
  const before = found < 0 ? undefined : nodes[found];
  if (node) nodes[before ? found : nodes.length] = node;
  else if (before) nodes.splice(found, 1);
  return node && before && isSameSize(before, node) ? sumUp(nodes, [], branch?.usable) : grow(nodes, depth);
}

function grow(nodes: Candidate[], depth: number): Branch | undefined {
  if (nodes.length <= LEAF_SIZE || depth === MAX_DEPTH) return sumUp(nodes, []);
  const inSlot = (slot: number): Candidate[] => nodes.filter(({ id }) => slotOf(hashOf(id), depth) === slot);
  return sumUp(
    [],
    Array.from({ length: 1 << BITS_PER_LEVEL }, (_, slot) => grow(inSlot(slot), depth + 1)),
  );
}

/** `usable` is given where it is known not to have changed, as after a booking. */
function sumUp(nodes: Candidate[], children: (Branch | undefined)[], usable?: Room): Branch | undefined {
  const free = noRoom();
  let size = nodes.length;
  let gpuMillis = 0;
  let best = NO_BEST;
  for (const node of nodes) {
    const points = standing(node);
    widen(free, node.free);
    if (node.devices.length > 0) gpuMillis += freeGpuMillis(node.devices);
    if (points >= best.points) best = better(best, { points, id: node.id });
  }
  for (const child of children) {
    if (!child) continue;
    size += child.size;
    widen(free, child.free);
    gpuMillis += child.freeGpuMillis;
    best = better(best, child.best);
  }
  if (size === 0) return undefined;
  usable ??= [...nodes, ...children].reduce((room, part) => (part ? widen(room, part.usable) : room), noRoom());
  return { size, free, usable, freeGpuMillis: gpuMillis, best, nodes, children };
}

function noRoom(): Room {
  return { cpuMillis: -Infinity, memoryBytes: -Infinity, wholeGpus: 0, gpuMillis: 0 };
}

function widen(room: Room, other: Room): Room {
  if (other.cpuMillis > room.cpuMillis) room.cpuMillis = other.cpuMillis;
  if (other.memoryBytes > room.memoryBytes) room.memoryBytes = other.memoryBytes;
  if (other.wholeGpus > room.wholeGpus) room.wholeGpus = other.wholeGpus;
  if (other.gpuMillis > room.gpuMillis) room.gpuMillis = other.gpuMillis;
  return room;
}

function slotOf(hash: number, depth: number): number {
  return (hash >>> (depth * BITS_PER_LEVEL)) % (1 << BITS_PER_LEVEL);
}

/** The high bits are folded into the low ones, which `hashText` mixes poorly. */
function hashOf(id: string): number {
  const hash = hashText(id);
  return hash ^ (hash >>> 15);
}
