import { count } from '@berth/contracts';

/* What the reasons of several folders word alike. */

const MAX_NODES_IN_WORDS = 3;

/** `n1, n2`, or `12 nodes`. */
export function describeNodes(ids: Iterable<string>): string {
  const nodes = [...new Set(ids)];
  return nodes.length > MAX_NODES_IN_WORDS ? count(nodes.length, 'node') : nodes.sort().join(', ');
}

export function percent(fraction: number): string {
  return `${Math.round(100 * fraction)}%`;
}
