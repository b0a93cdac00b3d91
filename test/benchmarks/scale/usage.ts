import { readFileSync } from 'node:fs';
import type { Cluster } from '../../support/cluster';

type ByPart = Record<string, number> & { total: number };

/** Empty for a process that has just ended. */
function proc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

function family(pid: number): number[] {
  const children = proc(`${pid}/task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  return [pid, ...children.flatMap(family)];
}

function sumByPart(cluster: Cluster, measure: (pid: number) => number, digits: number): ByPart {
  const parts = Object.entries(cluster.connection.pids).map(([name, pid]) => [name, family(pid)] as const);
  const sums = [['launcher', [cluster.launcher.pid]] as const, ...parts].map(
    ([name, pids]) => [name, pids.reduce((sum, pid) => sum + measure(pid), 0)] as const,
  );
  const total = sums.reduce((sum, [, amount]) => sum + amount, 0);
  return Object.fromEntries(
    [...sums, ['total', total] as const].map(([name, sum]) => [name, Number(sum.toFixed(digits))]),
  ) as ByPart;
}

function figureMiB(path: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(proc(path))?.[1] ?? 0) / 1024;
}

/** The proportional set size of the launcher, each app and both servers, in MiB. */
export function memoryMiB(cluster: Cluster): ByPart {
  return sumByPart(cluster, (pid) => figureMiB(`${pid}/smaps_rollup`, 'Pss'), 0);
}

/** The sum of each process's peak resident size, in MiB, as the peers' drivers measure. Shared pages count in each. */
export function peaksMiB(cluster: Cluster): ByPart {
  return sumByPart(cluster, (pid) => peakMiB(pid), 0);
}

/** The same peaks, less each process's part of the pages that others count too: Node's code, and PostgreSQL's buffers. */
export function peaksSharedOnceMiB(cluster: Cluster): ByPart {
  const countedByOthers = (rollup: string) => figureMiB(rollup, 'Rss') - figureMiB(rollup, 'Pss');
  return sumByPart(cluster, (pid) => peakMiB(pid) - countedByOthers(`${pid}/smaps_rollup`), 0);
}

/** The most that one process has ever had resident, in MiB. */
export function peakMiB(pid: number): number {
  return Math.round(figureMiB(`${pid}/status`, 'VmHWM'));
}

/** In steps of 10 ms. The threads' own counts are finer, but their sum falls when one ends, as the API's idle ones do. */
function cpuSeconds(pid: number): number {
  const stat = proc(`${pid}/stat`);
  const [userTicks = 0, systemTicks = 0] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 13)
    .map(Number);
  return (userTicks + systemTicks) / 100;
}

/** Starts counting processor time. The function that it returns gives the seconds that each part has used since. */
export function meterCpu(cluster: Cluster): () => ByPart {
  const before = new Map<number, number>();
  sumByPart(cluster, (pid) => before.set(pid, cpuSeconds(pid)).size, 0);
  return () => sumByPart(cluster, (pid) => Math.max(0, cpuSeconds(pid) - (before.get(pid) ?? 0)), 3);
}
