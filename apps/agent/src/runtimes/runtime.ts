import type { Invocation } from '../runs/invocation';
import type { Order, RunRecord } from '../state/run-record';

export interface RunToStart {
  order: Order;
  record: RunRecord;
  /** The run's folder in the state directory, by a path that other processes can use. */
  directory: string;
  /** The variables that the run is given, whatever it runs on. */
  env: Record<string, string>;
  /** Aborted when the run is no longer wanted, or the agent stops. */
  signal: AbortSignal;
}

/** One way to run a workload. */
export interface RuntimeDriver {
  /** Throws a `StartFailure` that says what is missing. */
  invocation(run: RunToStart): Promise<Invocation>;
}
