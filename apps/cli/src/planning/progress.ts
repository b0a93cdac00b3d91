import { count } from '@berth/contracts';
import type { Progress } from '@berth/planner';

const QUIET_MS = 500;
const EVERY_MS = 100;

function describe(progress: Progress): string {
  const nodes = count(progress.nodes, 'node');
  if (progress.phase === 'failures') return `Checking failures on ${nodes}…`;
  return `Packing: ${nodes} so far, lower bound ${progress.lowerBound}, ${Math.floor(100 * progress.share)}% searched…`;
}

/** Runs a search and, if it takes a while, keeps one line of a terminal up to date. The clock never steers the search. */
export function withProgress<T>(search: (report?: (progress: Progress) => void) => T): T {
  const { stderr } = process;
  if (!stderr.isTTY) return search();
  const show = (line: string): void => {
    stderr.cursorTo(0);
    stderr.clearLine(1);
    stderr.write(line.slice(0, (stderr.columns || Infinity) - 1));
  };
  let dueAtMs = performance.now() + QUIET_MS;
  try {
    return search((progress) => {
      if (performance.now() < dueAtMs - (progress.phase === 'failures' ? EVERY_MS : 0)) return;
      dueAtMs = performance.now() + EVERY_MS;
      show(describe(progress));
    });
  } finally {
    show('');
  }
}
