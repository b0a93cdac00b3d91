import { setFlagsFromString } from 'node:v8';

/**
 * The compiler's and the collector's own threads would take more of a small machine than deciding does, above all in
 * the first burst. These flags are V8's own and change with its versions, so they are set where they were measured.
 */
const FLAGS_OF_NODE_20 = [
  '--no-turbo-inlining',
  '--interrupt-budget=400000',
  '--no-parallel-scavenge',
  '--memory-reducer-single-gc',
];

/** Suits V8 to a long-lived server that shares a few cores. Call it before the server's code is loaded. */
export function tuneV8(): void {
  // On a machine with much memory the heap would otherwise grow to four times what is alive.
  setFlagsFromString('--heap-growing-percent=60');
  if (process.versions.node.startsWith('20.')) for (const flag of FLAGS_OF_NODE_20) setFlagsFromString(flag);
}
