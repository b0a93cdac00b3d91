import { compareText } from '@berth/contracts';
import type { Candidate } from './candidate';
import { shapeKey, type Mix, type Shape } from './mix';
import { Stranding } from './stranding';
import type { Best, Branch } from './tree';

/** A memo is dropped when its tables have this many cells. */
const MAX_CELLS = 4_000_000;

/** Where each of a node's figures stands in its row of `Leaf.figures`. */
export const column = { cpuMillis: 0, memoryBytes: 1, wholeGpus: 2, gpuMillis: 3, reputation: 4, group: 5 } as const;
export const ROW_LENGTH = 6;

/** A leaf's nodes in order of id. Their figures lie side by side, since following pointers is what a search costs. */
export interface Leaf {
  nodes: Candidate[];
  figures: number[];
}

/** A branch's best node for one shape. It holds for as long as the tree still has that very branch. */
export interface BranchBest extends Best {
  branch: Branch;
  children: readonly (BranchBest | undefined)[];
}

export interface ShapeMemo {
  /** By group, and NaN until it is first asked for. */
  points: number[];
  /** By pool. */
  bests: Map<string, BranchBest>;
}

/** The scores under one mix. Mixes, nodes and branches never change in place, so this cannot alter a decision. */
export class PackMemo {
  private static readonly byMix = new WeakMap<Mix, PackMemo>();

  readonly stranding: Stranding;
  /** By group: what is stranded on its nodes as they stand. */
  readonly stranded: number[] = [];
  private readonly groups = new Map<string, number>();
  private readonly groupOfNode = new WeakMap<Candidate, number>();
  private readonly leaves = new WeakMap<Branch, Leaf>();
  private readonly shapes = new Map<string, ShapeMemo>();

  private constructor(mix: Mix) {
    this.stranding = new Stranding(mix);
  }

  static of(mix: Mix): PackMemo {
    const known = PackMemo.byMix.get(mix);
    if (known && known.groups.size * known.shapes.size <= MAX_CELLS) return known;
    const memo = new PackMemo(mix);
    PackMemo.byMix.set(mix, memo);
    return memo;
  }

  shapeOf(shape: Shape): ShapeMemo {
    const key = shapeKey(shape);
    let known = this.shapes.get(key);
    if (!known) this.shapes.set(key, (known = { points: [], bests: new Map() }));
    return known;
  }

  /** Nodes in one and the same state share a group, and any request fits them equally well. */
  groupOf(node: Candidate): number {
    let group = this.groupOfNode.get(node);
    if (group !== undefined) return group;
    const key = stateKeyOf(node);
    group = this.groups.get(key) ?? this.stranded.push(this.stranding.of(node, node.free, node.devices)) - 1;
    this.groups.set(key, group);
    this.groupOfNode.set(node, group);
    return group;
  }

  leafOf(branch: Branch): Leaf {
    let leaf = this.leaves.get(branch);
    if (leaf) return leaf;
    leaf = { nodes: branch.nodes.toSorted((a, b) => compareText(a.id, b.id)), figures: [] };
    for (const node of leaf.nodes) {
      const { cpuMillis, memoryBytes, wholeGpus, gpuMillis } = node.free;
      leaf.figures.push(cpuMillis, memoryBytes, wholeGpus, gpuMillis, node.reputation, this.groupOf(node));
    }
    this.leaves.set(branch, leaf);
    return leaf;
  }
}

/** These outlive a mix. */
const stateKeys = new WeakMap<Candidate, string>();

function stateKeyOf(node: Candidate): string {
  let key = stateKeys.get(node);
  if (key === undefined) {
    const { free, usable, devices } = node;
    const gpus = devices.map(({ model, memoryBytes = 0, freeMillis }) => `${freeMillis} ${memoryBytes} ${model}`);
    // Of two devices that are equally free a request takes the first, so their order counts unless all are alike.
    if (devices.every((each) => each.model === devices[0]?.model && each.memoryBytes === devices[0].memoryBytes))
      gpus.sort();
    key = [free.cpuMillis, free.memoryBytes, usable.cpuMillis, usable.memoryBytes, ...gpus].join('\0');
    stateKeys.set(node, key);
  }
  return key;
}
