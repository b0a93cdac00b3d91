import type { RedundancyMode } from '@berth/contracts';
import type { Law } from './law';

/*
 * A policy decides when a job gets extras: runs beyond those that it needs, so that a straggler does not hold it up.
 * These types are what it is shown and what it answers. Times are in any one unit: the simulator's, or milliseconds.
 */

export interface Job {
  mode: RedundancyMode;
  /** How many results finish the job. */
  results: number;
  /** How long a task takes when nothing slows it, as far as the scheduler knows. */
  lifetime: number;
  /** The mean lifetime of the jobs that this cluster has seen lately. */
  usualLifetime: number;
  /** What has been learned of how long tasks take, in lifetimes. */
  law: Law;
}

/** One live run of a task. */
export interface Attempt {
  /** The task's index, which all of its copies share. */
  index: number;
  startedAt: number;
  /** Whether it is a copy or a restart, or already has a copy. */
  repeated: boolean;
}

export interface RunningJob<Run extends Attempt = Attempt> extends Job {
  startedAt: number;
  /** When it started, or was last reviewed. */
  reviewedAt: number;
  /** How many results it still needs. */
  missing: number;
  /** Oldest first. */
  running: readonly Run[];
  /** The durations of the tasks that have given a result. */
  durations: readonly number[];
}

export interface Cluster {
  now: number;
  /** The share of all room that is taken. */
  occupancy: number;
  /** The share of each worker's room that is taken. */
  workerLoads(): readonly number[];
  queued: number;
  /** How many extras of this job could start now. */
  room: number;
}

export interface Review<Run extends Attempt> {
  /** One extra for each entry: a copy of that run's task or, in a coded job, one more task. */
  copy: Run[];
  restart: Run[];
}

export interface Policy {
  /** In the simulator's queue, a job waits until its extras fit too. Otherwise it starts with those that do. */
  waitsForExtras: boolean;
  /** How many extras start with the job's own tasks. Copies are dealt to the tasks in turn. */
  extrasAtStart(job: Job, cluster: Cluster): number;
  /** Absent if the policy leaves a started job alone. */
  later?: {
    /** When the next review is due, as things stand: perhaps in the past, and `Infinity` for never. */
    dueAt(job: RunningJob): number;
    review<Run extends Attempt>(job: RunningJob<Run>, cluster: Cluster): Review<Run>;
  };
}
