import type { Outcome, Resources, SignalName, SignalTarget } from '@berth/contracts';
import { isAlive, readEnvironment, type HighWater, type ProcessId } from '@berth/proc';
import type { Invocation } from '../runs/invocation';
import type { Verdict } from '../state/run-record';

export interface Sample {
  /** Without file cache. */
  memoryBytes: number;
  /** What the kernel needs for it besides, and charges to its cap. */
  kernelBytes?: number;
  /** The kernel's marks: of each process by its id, and of the control group. */
  processes?: Map<number, HighWater>;
  group?: HighWater;
  /** All the CPU time used so far. */
  cpuMs: number;
  /** The share of scheduling periods in which the CPU limit held the run back. */
  throttledShare?: number;
}

export type Oom = NonNullable<Outcome['oom']>;

export interface Remains {
  /** What the kernel knows of a lack of memory, where it enforced the cap. */
  oom?: Oom;
  group?: HighWater;
  /** The enclosure itself failed to start, so the exit code is not the workload's. */
  neverRan?: Verdict;
}

/** Whatever holds a run's processes together, so that they can be measured, limited and ended as one. */
export interface Enclosure {
  /** The kernel kills a run at its cap or, if it may grow, where that ends. Otherwise it is left to the agent. */
  readonly enforcesMemory: boolean;
  /** Gets ready for a run, and returns the invocation that starts it inside. */
  admit(invocation: Invocation, limits: Resources): Invocation;
  /**
   * Takes up a run whose first process is `root`, or was. `fresh` is false if it may have exited long ago. `pipes` are
   * those of its output, as /proc names them.
   */
  attach(root: ProcessId, fresh: boolean, pipes?: string[]): void;
  /** Whether the workload itself has started. */
  isUp(): Promise<boolean>;
  /** Called once it is up. Rejects if the run cannot be kept to these limits. */
  settle?(limits: Resources): Promise<void>;
  /** Undefined when there is nothing to measure. */
  sample(): Promise<Sample | undefined>;
  /** The ids of its processes, where the agent can tell them. */
  processes(): number[];
  limit(limits: Resources, current: Resources): Promise<void>;
  /** Makes every process stand still. Before it does, it gives `onUndo` a command that would let them go on. */
  hold(onUndo: (undo: Invocation) => void): Promise<void>;
  /** Lets them go on. False if they may still be held. */
  release(): Promise<boolean>;
  signal(signal: SignalName, to?: SignalTarget): Promise<void>;
  /** Sends the stop signal that the workload itself names, where it can name one. */
  terminate?(): Promise<void>;
  isEmpty(): Promise<boolean>;
  /** Removes what is left of an empty enclosure. */
  dismantle(): Promise<Remains>;
}

/** The limits that the kernel is to kill at, for a run that may grow to `toBytes`. */
export function hardLimits(limits: Resources, toBytes = 0): Resources {
  return { ...limits, memoryBytes: limits.memoryBytes && Math.max(limits.memoryBytes, toBytes) };
}

/** A fixed script, with arguments that the shell never parses. */
export function shellCommand(script: string, ...args: string[]): Invocation {
  return { program: '/bin/sh', args: ['-c', script, 'sh', ...args], env: {}, cwd: '/' };
}

/** Those of a run's processes that a signal is for. */
export function chosenOf(pids: number[], root: ProcessId | undefined, to: SignalTarget = 'all'): number[] {
  if (to === 'all') return pids;
  if (to === 'marked') return pids.filter((pid) => /(?:^|\0)BERTH_SIGNALS=[^\0]/.test(readEnvironment(pid)));
  const main = root && isAlive(root) ? root.pid : undefined;
  return pids.filter((pid) => (pid === main) === (to === 'main'));
}

/** A process that has just exited, or has changed to another user, is not an error. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // `isEmpty` tells whether it is still there.
  }
}
