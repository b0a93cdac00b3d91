import { amount, assignment, outcome, resources } from '@berth/contracts';
import * as z from 'zod';

/** The assign that a run came with. */
export const order = assignment;
export type Order = z.infer<typeof order>;

/** Why the agent ends a run, which then counts for more than its exit code. */
const verdict = outcome.pick({ result: true, message: true, oom: true, exitCode: true });
export type Verdict = z.infer<typeof verdict>;

export const runRecord = z.object({
  version: z.literal(1),
  runId: z.string(),
  workload: z.string(),
  /** Absent for a run that this node only answers for, and never had. */
  order: order.optional(),
  /** Random. It marks the run's processes, and begins the ids of its reports. */
  mark: z.string(),
  /** `StateDirectory.home` when the run was accepted. Anywhere else, its process ids mean nothing. */
  home: z.string(),
  /** The last command that was obeyed. */
  commanded: z.object({ logId: z.string(), position: amount }),
  asked: resources,
  inForce: resources,
  /** `asked` has changed, and has not been acted on yet. */
  resizePending: z.boolean().optional(),
  resizes: amount,
  port: amount.optional(),
  /** The control group that holds the run, where the agent had one to give. */
  cgroup: z.string().optional(),
  /** The program that runs its container. */
  engine: z.string().optional(),
  /** The run is up and, if it has a health check, has passed it. */
  started: z.boolean(),
  peaks: outcome.pick({ memoryPeakBytes: true, cpu: true }).optional(),
  verdict: verdict.optional(),
  outcome: outcome.optional(),
});
export type RunRecord = z.infer<typeof runRecord>;
