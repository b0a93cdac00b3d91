import { SECOND_MS, type JoinFile, type Labels } from '@berth/contracts';

export const DEFAULT_GRACE_MS = 10 * SECOND_MS;

export interface AgentOptions {
  join: JoinFile;
  stateDir: string;
  labels?: Labels;
  /** What the node offers. By default, all of its CPUs and most of its memory. */
  cpuMillis?: number;
  memoryBytes?: number;
  /** How long a run has between SIGTERM and SIGKILL. */
  graceMs?: number;
  /** Gives up a start that is still waiting for the cluster. */
  signal?: AbortSignal;
}
