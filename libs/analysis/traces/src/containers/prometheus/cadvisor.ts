import { HOUR_MS, InputError, MINUTE_MS, SECOND_MS } from '@berth/contracts';
import type { Labels } from './api';
import { daysOf, range, type Period, type Queries, type Query } from './queries';

/* What containers used, from the series of cAdvisor. */

const MEMORY = 'container_memory_working_set_bytes';
/** Neither a pod's pause container, nor the total of a pod or a node. */
const REAL = ['container!=""', 'container!="POD"', 'pod!=""'];
const BY = ['pod', 'container'];

export const CPU_STEP_MS = 5 * MINUTE_MS;
const MAX_POD_CONTAINERS = 200_000;

/** One container of one pod, through all its restarts. */
export interface PodUse {
  namespace: string;
  pod: string;
  container: string;
  /** For each day, newest first: a bit for each hour in which it was seen, and its peak. */
  days: ({ hours: number; peakBytes: number } | undefined)[];
  /** In how many hours before the end it was first and last seen. */
  firstHour: number;
  lastHour: number;
}

/** The newest samples. */
export interface Present {
  atMs: number;
  /** Long enough to hold a few samples of each series. */
  windowMs: number;
  /** The keys of the containers that run. */
  running: Set<string>;
}

export function keyOf({ namespace, pod, container }: Labels | PodUse): string {
  return `${namespace ?? ''}/${pod ?? ''}/${container ?? ''}`;
}

export function newUse({ namespace = '', pod = '', container = '' }: Labels): PodUse {
  return { namespace, pod, container, days: [], firstHour: 0, lastHour: Infinity };
}

function peakOver(durationMs: number): Query {
  return { by: BY, expression: (select) => `max_over_time(${select(MEMORY, ...REAL)}[${range(durationMs)}])` };
}

/** By key. Every sample counts, however often they were taken. */
export async function readMemory(queries: Queries): Promise<Map<string, PodUse>> {
  const uses = new Map<string, PodUse>();
  const query = peakOver(HOUR_MS);
  for (const [index, day] of daysOf(queries.scope).entries()) {
    for await (const { labels, points } of queries.over(day, HOUR_MS, query)) {
      const use = uses.get(keyOf(labels)) ?? newUse(labels);
      for (const [seconds, text] of points.filter(([, text]) => Number.isFinite(Number(text)))) {
        const hour = Math.max(0, Math.min(23, Math.floor((day.untilMs - seconds * SECOND_MS) / HOUR_MS)));
        const seen = (use.days[index] ??= { hours: 0, peakBytes: 0 });
        seen.hours |= 1 << hour;
        seen.peakBytes = Math.max(seen.peakBytes, Number(text));
        use.firstHour = Math.max(use.firstHour, 24 * index + hour);
        use.lastHour = Math.min(use.lastHour, 24 * index + hour);
      }
      if (use.days.length > 0) uses.set(keyOf(labels), use);
      if (uses.size <= MAX_POD_CONTAINERS) continue;
      throw new InputError({
        problem: `The pods of that time had more than the limit of ${MAX_POD_CONTAINERS} containers in all.`,
        hint: 'Read less, with --namespace or --history.',
      });
    }
  }
  return uses;
}

/** `hourEndMs` ends the last hour that has any sample. */
export async function readPresent(queries: Queries, hourEndMs: number): Promise<Present> {
  const largest = async (atMs: number, expression: Query['expression']): Promise<number> =>
    (await queries.at(atMs, { by: [], expression })).reduce((most, { value }) => Math.max(most, value), 0);

  const newest = await largest(hourEndMs, (select) => `max_over_time(timestamp(${select(MEMORY, ...REAL)})[1h:5m])`);
  const latest = await largest(hourEndMs, (select) => `timestamp(${select(MEMORY, ...REAL)})`);
  const atMs = Math.ceil(latest || newest) * SECOND_MS || hourEndMs;
  const samples = await largest(atMs, (select) => `count_over_time(${select(MEMORY, ...REAL)}[1h])`);
  const windowMs = Math.max(CPU_STEP_MS, Math.ceil((3 * 60) / Math.max(samples, 3)) * MINUTE_MS);
  const running = await queries.at(atMs, peakOver(windowMs));
  return { atMs, windowMs, running: new Set(running.map(({ labels }) => keyOf(labels))) };
}

/** Gives, day by day, each container's average CPU around every step, in CPUs. */
export function cpuReader(queries: Queries, { windowMs }: Present): (day: Period) => ReturnType<Queries['over']> {
  const query: Query = {
    by: BY,
    expression: (select) => `rate(${select('container_cpu_usage_seconds_total', ...REAL)}[${range(windowMs)}])`,
  };
  return (day) => queries.over(day, CPU_STEP_MS, query);
}

/**
 * By key: the containers in which the kernel killed a process. cAdvisor misses a kill that ends
 * the container, but is alone in seeing one that does not.
 */
export async function readKernelKills(queries: Queries, days: readonly Period[]): Promise<Set<string>> {
  const killed = new Set<string>();
  for (const { fromMs, untilMs } of days) {
    const rows = await queries.at(untilMs, {
      by: BY,
      expression: (select) =>
        `max_over_time(${select('container_oom_events_total', ...REAL)}[${range(untilMs - fromMs)}]) > 0`,
    });
    for (const { labels } of rows) killed.add(keyOf(labels));
  }
  return killed;
}

/** By key: the memory limits of the containers that run. Many setups drop this series. */
export async function readMemoryLimits(queries: Queries, { atMs, windowMs }: Present): Promise<Map<string, number>> {
  const rows = await queries.at(atMs, {
    by: BY,
    expression: (select) =>
      `last_over_time(${select('container_spec_memory_limit_bytes', ...REAL)}[${range(windowMs)}]) > 0`,
  });
  return new Map(rows.map(({ labels, value }) => [keyOf(labels), value]));
}
