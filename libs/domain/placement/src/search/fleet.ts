import type { Candidate, Traits } from './candidate';
import { put, type Branch } from './tree';

export interface Pool {
  traits: Traits;
  root: Branch;
}

/** The nodes, in one tree for each set of traits. */
export interface FleetIndex {
  pools: Map<string, Pool>;
  candidates: Map<string, Candidate>;
  /** The label keys that split pools. Others, such as a host's own name, would only make pools of one. */
  labelKeys: Set<string>;
  /** The nodes that have a `force` override. */
  forced: Set<string>;
}

export function newFleetIndex(): FleetIndex {
  return { pools: new Map(), candidates: new Map(), labelKeys: new Set(), forced: new Set() };
}

function putInPool(pools: Map<string, Pool>, traits: Traits, id: string, node: Candidate | undefined): void {
  const root = put(pools.get(traits.key)?.root, id, node);
  if (root) pools.set(traits.key, { traits, root });
  else pools.delete(traits.key);
}

/** Puts `node` in the place of `id`, or removes that id. */
export function updateIndex(index: FleetIndex, id: string, node: Candidate | undefined): void {
  const before = index.candidates.get(id);
  if (before && before.traits.key !== node?.traits.key) putInPool(index.pools, before.traits, id, undefined);
  if (node) {
    putInPool(index.pools, node.traits, id, node);
    index.candidates.set(id, node);
  } else {
    index.candidates.delete(id);
  }
  if (node?.overrides.some(({ override }) => override === 'force')) index.forced.add(id);
  else index.forced.delete(id);
}

/** The fleet as one pass sees it: the index, plus what the pass has booked so far. The index is left as it was. */
export class Fleet {
  private readonly changed = new Map<string, Candidate>();
  private copiedPools: Map<string, Pool> | undefined;

  constructor(private readonly index: FleetIndex) {}

  get size(): number {
    return this.index.candidates.size;
  }

  get forced(): ReadonlySet<string> {
    return this.index.forced;
  }

  pools(): Iterable<Pool> {
    return (this.copiedPools ?? this.index.pools).values();
  }

  ids(): Iterable<string> {
    return this.index.candidates.keys();
  }

  get(id: string): Candidate | undefined {
    return this.changed.get(id) ?? this.index.candidates.get(id);
  }

  /** Replaces a node with one of the same traits. */
  replace(node: Candidate): void {
    this.copiedPools ??= new Map(this.index.pools);
    this.changed.set(node.id, node);
    putInPool(this.copiedPools, node.traits, node.id, node);
  }
}
