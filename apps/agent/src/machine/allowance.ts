import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import type { Resources } from '@berth/contracts';
import { readGroupFile } from '../enclosures/cgroup-files';

/*
 * How much of the machine the agent's runs may use. A limit on a control group binds all the groups beneath it, so the
 * tightest one on the way to the root counts. Node's own figures look at one group only, and differ between versions.
 */

const MOUNT = '/sys/fs/cgroup';

/** `delegated` is the group that runs are put in, if there is one. Otherwise they share the agent's groups. */
export function readAllowance(delegated?: string): Resources {
  const limits = groupLimits(readFileSync('/proc/self/cgroup', 'utf8'), MOUNT, delegated);
  return {
    cpuMillis: Math.min(limits.cpuMillis, countCpus(delegated) * 1000),
    memoryBytes: Math.min(limits.memoryBytes, totalmem()),
  };
}

/** `membership` is as in /proc/PID/cgroup, of either version. `Infinity` stands for no limit. */
export function groupLimits(membership: string, mount: string, delegated?: string): Resources {
  const lines = [...membership.matchAll(/^\d+:([^:\n]*):(.*)$/gm)];
  /** Version 2 has one hierarchy, with no name. Version 1 has one for each controller. */
  const groupsOf = (controller: string): string[] => {
    const [, , path] = lines.find(([, names = '']) => names.split(',').includes(controller)) ?? [];
    if (path === undefined) return [];
    // A group outside this process's cgroup namespace is written with "..", and cannot be seen.
    return withParents(path.startsWith('/..') ? '/' : path).map((group) => join(mount, controller, group));
  };
  const unified = delegated === undefined ? groupsOf('') : withParents(delegated);

  const quotas = [
    ...unified.map((group) => readGroupFile(group, 'cpu.max').split(' ')),
    ...groupsOf('cpu').map((group) => ['quota', 'period'].map((name) => readGroupFile(group, `cpu.cfs_${name}_us`))),
  ];
  const caps = [
    // Above `memory.high` a group is not killed, but slowed to a crawl.
    ...unified.flatMap((group) => [readGroupFile(group, 'memory.max'), readGroupFile(group, 'memory.high')]),
    ...groupsOf('memory').map((group) => readGroupFile(group, 'memory.limit_in_bytes')),
  ];
  return {
    cpuMillis: tightest(quotas.map(([quota, period]) => Math.floor((1000 * Number(quota)) / Number(period)))),
    memoryBytes: tightest(caps.map(Number)),
  };
}

/** No limit is written as `max` or -1, or by the file's absence. */
function tightest(limits: number[]): number {
  return Math.min(...limits.filter((limit) => limit > 0));
}

function withParents(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...withParents(dirname(path))];
}

/** The CPUs that runs may be scheduled on. Newer versions of Node would round a quota into `availableParallelism`. */
function countCpus(delegated?: string): number {
  const ofGroup = delegated && readGroupFile(delegated, 'cpuset.cpus.effective').trim();
  const ofAgent = /^Cpus_allowed_list:\s+(\S+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1];
  const counts = [ofGroup, ofAgent].flatMap((list) => (list ? countListed(list) : []));
  // The agent's own list may name CPUs that are offline.
  return Math.min(...counts, cpus().length || availableParallelism());
}

/** 5 for `0-3,8`. */
function countListed(list: string): number {
  const ranges = list.split(',').map((range) => range.split('-').map(Number));
  return ranges.reduce((sum, [first = 0, last = first]) => sum + last - first + 1, 0);
}
