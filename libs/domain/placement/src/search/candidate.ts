import {
  sameResources,
  type Feature,
  type Gpu,
  type GpuShare,
  type Labels,
  type Resources,
  type Runtime,
} from '@berth/contracts';
import type { Availability, Override } from '../fleet/node';
import type { Amounts } from '../ledger/amounts';
import type { Seniority } from '../queue/seniority';

export const WHOLE_GPU = 1000;

/** What the nodes of one pool have in common, so that it is checked once for all of them. */
export interface Traits {
  key: string;
  availability: Availability;
  runtimes: readonly Runtime[];
  gpuModels: readonly string[];
  features: readonly Feature[];
  /** Their agents can hold a run at its cap, and ask for more. */
  grows: boolean;
  /** Only the labels that some workload or rule mentions. */
  labels: Labels;
}

/** An amount of room. A branch of the index holds the largest of each figure among its nodes. */
export interface Room extends Resources {
  wholeGpus: number;
  /** On the emptiest device. */
  gpuMillis: number;
}

export interface Device extends Gpu {
  freeMillis: number;
}

/** A node as the search sees it. It is never changed in place, so a plan can book on a copy and caches stay true. */
export interface Candidate {
  id: string;
  traits: Traits;
  /** When empty, within the policy's fill limit. */
  usable: Room;
  free: Room;
  /** What would be free once all but its lasting runs had ended. */
  attainable: Resources;
  devices: readonly Device[];
  ports: readonly number[];
  runs: number;
  reputation: number;
  probation: 'no' | 'open' | 'taken';
  /** Only ever set on a plan's copy, since a pause ends with time. */
  paused: boolean;
  overrides: readonly Override[];
  reservedFor: Seniority | undefined;
}

export function roomOf({ cpuMillis, memoryBytes }: Resources, devices: readonly Device[]): Room {
  const room = { cpuMillis, memoryBytes, wholeGpus: 0, gpuMillis: 0 };
  for (const { freeMillis } of devices) {
    room.wholeGpus += Number(freeMillis === WHOLE_GPU);
    room.gpuMillis = Math.max(room.gpuMillis, freeMillis);
  }
  return room;
}

export function isSameSize({ usable: a }: Candidate, { usable: b }: Candidate): boolean {
  return sameResources(a, b) && a.wholeGpus === b.wholeGpus;
}

export function freeGpuMillis(devices: readonly Device[]): number {
  return devices.reduce((sum, device) => sum + device.freeMillis, 0);
}

/** The devices after these shares have been taken, or with -1 given back. */
export function afterTaking(devices: readonly Device[], shares: readonly GpuShare[], sign: 1 | -1): Device[] {
  return devices.map((device) => {
    const { id, model, memoryBytes, freeMillis } = device;
    const share = shares.find((each) => each.id === id);
    return share ? { id, model, memoryBytes, freeMillis: freeMillis - sign * share.millis } : device;
  });
}

function shift(node: Candidate, { cpuMillis, memoryBytes, gpus }: Amounts, sign: 1 | -1): Candidate {
  const devices = gpus ? afterTaking(node.devices, gpus, sign) : node.devices;
  const left = {
    cpuMillis: node.free.cpuMillis - sign * cpuMillis,
    memoryBytes: node.free.memoryBytes - sign * memoryBytes,
  };
  // No spread: it is several times slower, and a reservation shifts many nodes.
  return {
    id: node.id,
    traits: node.traits,
    usable: node.usable,
    free: roomOf(left, devices),
    attainable: node.attainable,
    devices,
    ports: node.ports,
    runs: node.runs,
    reputation: node.reputation,
    probation: node.probation,
    paused: node.paused,
    overrides: node.overrides,
    reservedFor: node.reservedFor,
  };
}

export function withRun(node: Candidate, amounts: Amounts): Candidate {
  const next = shift(node, amounts, 1);
  next.runs += 1;
  if (amounts.port !== undefined) next.ports = [...node.ports, amounts.port];
  if (node.probation === 'open') next.probation = 'taken';
  return next;
}

export function withoutRun(node: Candidate, amounts: Amounts): Candidate {
  // A port is listed twice while it is both booked and held, and then one of the two remains.
  const portAt = amounts.port === undefined ? -1 : node.ports.indexOf(amounts.port);
  const next = shift(node, amounts, -1);
  next.runs -= 1;
  if (portAt >= 0) next.ports = node.ports.filter((_, at) => at !== portAt);
  return next;
}

export function withoutRuns(node: Candidate, runs: readonly { booked: Amounts }[]): Candidate {
  return runs.reduce((rest, run) => withoutRun(rest, run.booked), node);
}

/** The node after one of its runs has grown. */
export function withGrowth(node: Candidate, growth: Resources): Candidate {
  return shift(node, growth, 1);
}
