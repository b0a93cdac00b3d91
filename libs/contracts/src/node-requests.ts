import * as z from 'zod';
import type { PublishedEvent } from './events/cloud-event';
import { amount, identifier, resources } from './fields';
import type { CommandType } from './subjects';

/* The requests and answers between a node and the rest of Berth. They are plain JSON, and are not logged. */

export const SYNC_EVERY_MS = 5000;

export const heldRun = z.object({
  runId: identifier,
  /** `finished` while the agent keeps an outcome that no answer has confirmed yet. */
  state: z.enum(['starting', 'running', 'stopping', 'finished']),
  /** The limits last asked of the agent, by an assign or a resize. */
  limits: resources,
});
export type HeldRun = z.infer<typeof heldRun>;

export const syncRequest = z.object({
  /** New with each start of the agent, so that two agents with one node id are noticed. */
  instance: identifier,
  /** The log that the agent last heard from, and the highest position that it has seen there. */
  logId: identifier.optional(),
  position: amount,
  /** Stands for the list of held runs. The list itself is sent after `sendRuns`, or when it holds an outcome. */
  digest: identifier,
  runs: z.array(heldRun).optional(),
});
export type SyncRequest = z.infer<typeof syncRequest>;

/** How the log at `position` differs from what the agent holds. Every list is empty when they agree. */
export interface SyncCorrections {
  status: 'synced';
  logId: string;
  position: number;
  /** The commands that the agent has missed, as they were first sent. */
  commands: PublishedEvent<CommandType>[];
  /** Held runs that the log does not know as open. The agent stops them. */
  unwanted: string[];
  /** Runs that the log knows as started and the agent did not list. It reports them `lost`. */
  missing: { runId: string; workload: string }[];
  /** Runs whose `started` or `resized` report is not in the log. The agent sends those again. */
  unreported: string[];
  /** Finished runs whose outcome is in the log. The agent may forget them. */
  logged: string[];
  /** The log has no telemetry from this node. */
  needsTelemetry: boolean;
}

export type SyncAnswer =
  | SyncCorrections
  | { status: 'sendRuns' }
  /**
   * `invalid`: the request was. `conflict`: another live agent has this node id. `ahead`: the agent has seen a later
   * position than the log has, so it keeps its runs and takes no work.
   */
  | { status: 'invalid' | 'conflict' | 'ahead'; message: string };

export interface IdentifyAnswer {
  instance: string;
}

export const outputStream = z.enum(['stdout', 'stderr']);
export type OutputStream = z.infer<typeof outputStream>;

export const outputRequest = z.object({ runId: identifier, stream: outputStream, offset: amount });
export type OutputRequest = z.infer<typeof outputRequest>;

export const outputPiece = z.object({
  /** Where `base64` begins in all that the run has written. Past the offset asked for if that part was dropped. */
  offset: amount,
  base64: z.string(),
  /** The offset to ask for next. */
  next: amount,
  /** The run has ended, and this piece reaches the end of its output. */
  ended: z.boolean(),
  /** The node already holds output past `next`. */
  more: z.boolean().optional(),
});
export type OutputPiece = z.infer<typeof outputPiece>;

export const outputAnswer = z.union([outputPiece, z.object({ error: z.enum(['unknownRun', 'invalidRequest']) })]);
export type OutputAnswer = z.infer<typeof outputAnswer>;
