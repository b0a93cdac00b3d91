import { runKey, type LogEvent, type Resources } from '@berth/contracts';
import { remember } from '@berth/decider';
import type { Attempt } from './attempt';
import type { Scout } from './scout';

const MAX_WORKLOADS = 10_000;
const SUCCESSES_KEPT = 9;

/** A recorded run that has no outcome yet, at the point that the replay has reached. */
export interface OpenRun {
  assign: LogEvent<'berth.run.assigned'>;
  attempt: Attempt;
  stopping: boolean;
  resizedTo?: Resources;
}

/** The recorded runs around the point that the replay has reached, from which other runs are modelled. */
export class Precedents {
  readonly open = new Map<string, OpenRun>();
  /** The last run that each node was given. */
  readonly latestOn = new Map<string, Attempt>();
  private readonly successes = new Map<string, Attempt[]>();

  constructor(private readonly scout: Scout) {}

  /** Of a workload's latest successes, the one of median length. */
  typicalOf(workload: string): Attempt | undefined {
    const lengthMs = ({ endedAtMs = 0, assignedAtMs }: Attempt): number => endedAtMs - assignedAtMs;
    const successes = this.successes.get(workload)?.toSorted((a, b) => lengthMs(a) - lengthMs(b)) ?? [];
    return successes[(successes.length - 1) >> 1];
  }

  /** `shared` says that the event is part of the other history as well. */
  note(event: LogEvent, shared: boolean): void {
    if (event.type === 'berth.run.assigned') this.begin(event, shared);
    else if (event.type === 'berth.run.finished') this.open.delete(runKey(event.node, event.data.runId));
    else if (event.type === 'berth.run.unassigned' || event.type === 'berth.run.resized') {
      const run = this.open.get(runKey(event.data.node, event.data.runId));
      if (run && event.type === 'berth.run.resized') run.resizedTo = event.data.limits;
      else if (run) run.stopping = true;
    }
  }

  private begin(assign: LogEvent<'berth.run.assigned'>, shared: boolean): void {
    const attempt = this.scout.take(assign);
    if (!attempt) return;
    const { node, workload, runId, job } = assign.data;
    attempt.used ||= shared;
    this.open.set(runKey(node, runId), { assign, attempt, stopping: false });
    this.latestOn.set(node, attempt);
    // Asking is what drops a replica's older attempts.
    if (job === undefined) this.scout.attemptsAt(assign.data, assign.timeMs);
    if (job === undefined || attempt.outcome?.result !== 'succeeded') return;
    const successes = [...(this.successes.get(workload) ?? []), attempt].slice(-SUCCESSES_KEPT);
    remember(this.successes, workload, successes, MAX_WORKLOADS);
  }
}
