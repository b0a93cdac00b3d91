import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCgroupPath } from '@berth/proc';
import type { Oom, Sample } from './enclosure';

/* Reading a cgroup v2 group; see the kernel's admin-guide/cgroup-v2. A group may be gone by the time it is read. */

const MOUNT = '/sys/fs/cgroup';

export function readGroupFile(group: string, file: string): string {
  try {
    return readFileSync(join(group, file), 'utf8');
  } catch {
    return '';
  }
}

/** A file of `key value` lines. */
export function readFigures(group: string, file: string): Partial<Record<string, number>> {
  const lines = readGroupFile(group, file).matchAll(/^(\S+) (\d+)$/gm);
  return Object.fromEntries([...lines].map(([, key = '', value]) => [key, Number(value)]));
}

export function cgroupOf(pid: number): string | undefined {
  const path = readCgroupPath(pid);
  return path && join(MOUNT, path);
}

/** Not `memory.current` or `memory.peak`, which count file cache. */
export function sampleGroup(group: string): Sample | undefined {
  const { anon, shmem = 0 } = readFigures(group, 'memory.stat');
  const { usage_usec: usedMicros, nr_periods: periods, nr_throttled: throttled = 0 } = readFigures(group, 'cpu.stat');
  if (!anon || usedMicros === undefined) return undefined;
  return {
    memoryBytes: anon + shmem,
    cpuMs: usedMicros / 1000,
    throttledShare: periods ? Math.min(1, throttled / periods) : undefined,
  };
}

/** `memory.events` takes in the groups beneath, such as a side container's. The local file is about this limit alone. */
export function readOom(group: string): Oom | undefined {
  const { oom, oom_kill: kills = 0 } = readFigures(group, 'memory.events');
  const { oom: ownOom } = readFigures(group, 'memory.events.local');
  if (oom === undefined) return undefined;
  return { killed: kills > 0, ownLimit: ownOom === undefined ? undefined : ownOom > 0, anyLimit: oom > 0 };
}
