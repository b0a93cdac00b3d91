import { formatBytes, formatMillis, type GpuShare, type Resources } from '@berth/contracts';

/* This folder is the only writer of capacity. A booking gives it to a run, a hold keeps it free, an account limits it. */

/** Everything that one run takes from its node. */
export interface Amounts extends Resources {
  gpus?: readonly GpuShare[];
  /** A fixed port. One that the agent chooses is not booked. */
  port?: number;
}

/** The sum of some runs' amounts. */
export interface Totals extends Resources {
  /** By the id of the device. */
  gpuMillis: Map<string, number>;
  /** Replaced rather than changed, since the index shares it. */
  ports: readonly number[];
}

export function addResources(total: Resources, { cpuMillis, memoryBytes }: Resources, sign: 1 | -1): void {
  total.cpuMillis += sign * cpuMillis;
  total.memoryBytes += sign * memoryBytes;
}

export function addAmounts(totals: Totals, amounts: Amounts, sign: 1 | -1): void {
  const { gpus = [], port } = amounts;
  addResources(totals, amounts, sign);
  for (const { id, millis } of gpus) {
    const bookedMillis = (totals.gpuMillis.get(id) ?? 0) + sign * millis;
    if (bookedMillis > 0) totals.gpuMillis.set(id, bookedMillis);
    else totals.gpuMillis.delete(id);
  }
  if (port !== undefined)
    totals.ports = sign > 0 ? [...totals.ports, port] : totals.ports.filter((each) => each !== port);
}

function combine(pick: (a: number, b: number) => number, a: Resources, b: Resources): Resources {
  return { cpuMillis: pick(a.cpuMillis, b.cpuMillis), memoryBytes: pick(a.memoryBytes, b.memoryBytes) };
}

export function largerOf(a: Resources, b: Resources): Resources {
  return combine(Math.max, a, b);
}

export function smallerOf(a: Resources, b: Resources): Resources {
  return combine(Math.min, a, b);
}

/** How much more a run must book to reach new limits. A cut frees nothing until the agent confirms it. */
export function growthOf(booked: Resources, limits: Resources): Resources {
  return combine((wanted, has) => Math.max(0, wanted - has), limits, booked);
}

export function describeLimits({ cpuMillis, memoryBytes }: Resources): string {
  return `${formatMillis(cpuMillis)} CPU and ${formatBytes(memoryBytes)}`;
}
