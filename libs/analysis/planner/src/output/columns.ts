import type { Alternative } from '../compare';
import type { Failure } from '../failures/check';
import type { Plan, PlannedNode } from '../plan';
import { describeBreach, describeFullness, describeLoss, describeType, describeUse } from './wording';

/** Each heading, and how to fill its cell. */
type Columns<Item> = Record<string, (item: Item) => string | number | undefined>;

export function nodeColumns({ node: { allocatable } }: Plan): Columns<PlannedNode> {
  return {
    Node: ({ name }) => name,
    Zone: ({ zone }) => zone,
    Pods: ({ used }) => describeUse('pods', used, allocatable),
    CPU: ({ used }) => describeUse('cpuMillis', used, allocatable),
    Memory: ({ used }) => describeUse('memoryBytes', used, allocatable),
    Disk: ({ used }) => (used.diskBytes > 0 ? describeUse('diskBytes', used, allocatable) : undefined),
  };
}

export const failureColumns: Columns<Failure> = {
  Lost: describeLoss,
  Moved: (failure) => (failure.absorbed ? failure.moves.reduce((pods, { count }) => pods + count, 0) : undefined),
  'The rest': (failure) => (failure.absorbed ? describeFullness(failure.average) : `no room for ${failure.stranded}`),
  'At most': (failure) => (failure.absorbed ? describeFullness(failure.fullest) : undefined),
  Breaches: (failure) => (failure.absorbed ? failure.breaches.map(describeBreach).join(', ') : undefined),
};

export const alternativeColumns: Columns<Alternative> = {
  Size: describeType,
  Price: ({ price }) => price,
  Nodes: ({ nodeCount }) => nodeCount,
  Bound: ({ lowerBound }) => lowerBound,
  Cost: ({ cost }) => cost,
  Problem: ({ problem, survives }) => problem ?? (survives ? undefined : 'The work does not hold on so many.'),
};
