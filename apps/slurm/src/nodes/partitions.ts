import { MAIN_GROUP, MiB, type NodeView } from '@berth/contracts';
import type { Api } from '../api';
import { compareHosts } from '../values/hostlist';

/* A partition is one of Berth's node groups, and a node's features are its labels. */

export interface Partition {
  name: string;
  isDefault: boolean;
  nodes: NodeView[];
}

/** A node that only reports what something else starts is in none. */
export async function loadPartitions(api: Api): Promise<{ partitions: Partition[]; nodes: NodeView[] }> {
  const [groups, listed] = await Promise.all([api.call('nodeGroups', {}), api.list('nodes', { history: 'false' })]);
  const nodes = listed.filter(({ runtimes }) => runtimes.includes('process')).sort((a, b) => compareHosts(a.id, b.id));
  const partitions = groups.items.map(({ name, nodeLabels }) => ({
    name,
    isDefault: name === MAIN_GROUP,
    nodes: nodes.filter(({ labels }) => Object.entries(nodeLabels).every(([key, value]) => labels[key] === value)),
  }));
  return { partitions, nodes };
}

export const cpusOf = ({ capacity }: NodeView): number => Math.floor(capacity.cpuMillis / 1000);
export const bookedCpusOf = (node: NodeView): number => Math.min(cpusOf(node), Math.ceil(node.booked.cpuMillis / 1000));
export const mebibytesOf = ({ capacity }: NodeView): number => Math.floor(capacity.memoryBytes / MiB);
export const bookedMebibytesOf = ({ booked }: NodeView): number => Math.ceil(booked.memoryBytes / MiB);
export const loadOf = ({ usage }: NodeView): string => (usage ? (usage.cpuMillis / 1000).toFixed(2) : 'N/A');

export function freeMebibytesOf({ capacity, usage }: NodeView): number {
  return Math.max(0, Math.floor((capacity.memoryBytes - (usage?.memoryBytes ?? 0)) / MiB));
}

export const shortNodeStates = {
  idle: 'idle',
  mixed: 'mix',
  allocated: 'alloc',
  draining: 'drng',
  drained: 'drain',
  down: 'down',
};
export type NodeState = keyof typeof shortNodeStates;

export const isSilent = ({ status }: NodeView): boolean => status === 'suspect' || status === 'lost';

export function stateOf(node: NodeView): NodeState {
  if (node.status === 'lost') return 'down';
  if (node.cordoned ?? (node.status !== 'ready' && node.status !== 'suspect'))
    return node.runs > 0 ? 'draining' : 'drained';
  return node.runs === 0 ? 'idle' : bookedCpusOf(node) < cpusOf(node) ? 'mixed' : 'allocated';
}

/** Why it takes no work, if it takes none. */
export function reasonOf(node: NodeView): string | undefined {
  return node.status === 'ready'
    ? undefined
    : isSilent(node)
      ? 'Not responding'
      : (node.reason?.message ?? node.status);
}

/** As `--constraint` names them. */
export function featuresOf({ labels }: NodeView): string {
  return (
    Object.entries(labels)
      .map(([key, value]) => (value === 'true' ? key : `${key}=${value}`))
      .sort()
      .join(',') || '(null)'
  );
}

/** `gpu:A100:4` */
export function gresOf({ capacity }: NodeView): string {
  const models = capacity.gpus?.map(({ model }) => model) ?? [];
  return (
    [...new Set(models)].map((model) => `gpu:${model}:${models.filter((each) => each === model).length}`).join(',') ||
    '(null)'
  );
}
