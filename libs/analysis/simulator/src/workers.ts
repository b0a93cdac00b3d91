import type { Attempt, RunningJob } from '@berth/redundancy';

export interface SimulatedJob extends RunningJob<SimulatedRun> {
  /** Its place in the order of arrival, from 0. */
  serial: number;
  arrivedAt: number;
  /** Once the policy has been asked, which it is only once. */
  extras: number | undefined;
  running: SimulatedRun[];
  durations: number[];
  /** The time of the one review that still counts. */
  reviewAt: number;
}

export interface SimulatedRun extends Attempt {
  job: SimulatedJob;
  worker: Worker;
  live: boolean;
}

export interface Worker {
  runs: SimulatedRun[];
  /** The last search in which it was ruled out. */
  excludedIn: number;
}

/** Who runs what. A job never has two live runs on one worker. */
export class Workers {
  taken = 0;
  private readonly workers: Worker[];
  private full = 0;
  private searches = 0;

  constructor(
    count: number,
    private readonly slots: number,
  ) {
    this.workers = Array.from({ length: count }, () => ({ runs: [], excludedIn: 0 }));
  }

  get occupancy(): number {
    return this.taken / (this.workers.length * this.slots);
  }

  loads(): number[] {
    return this.workers.map(({ runs }) => runs.length / this.slots);
  }

  /** How many more runs of this job could start. */
  roomFor({ running }: SimulatedJob): number {
    let room = this.workers.length - this.full;
    for (const { worker } of running) if (worker.runs.length < this.slots) room -= 1;
    return room;
  }

  /** The least occupied of those that the job may use, and the first of them in a tie. */
  emptiestFor({ running }: SimulatedJob): Worker | undefined {
    const search = ++this.searches;
    for (const { worker } of running) worker.excludedIn = search;
    let emptiest: Worker | undefined;
    let fewest = this.slots;
    for (const worker of this.workers) {
      if (worker.runs.length >= fewest || worker.excludedIn === search) continue;
      emptiest = worker;
      fewest = worker.runs.length;
    }
    return emptiest;
  }

  add(run: SimulatedRun): void {
    run.job.running.push(run);
    if (run.worker.runs.push(run) === this.slots) this.full += 1;
    this.taken += 1;
  }

  remove(run: SimulatedRun): void {
    if (run.worker.runs.length === this.slots) this.full -= 1;
    removeFrom(run.worker.runs, run);
    removeFrom(run.job.running, run);
    run.live = false;
    this.taken -= 1;
  }
}

/** Keeps the order, as `splice` would, without making an array of what it removed. */
function removeFrom(runs: SimulatedRun[], run: SimulatedRun): void {
  let kept = 0;
  for (const other of runs) if (other !== run) runs[kept++] = other;
  runs.pop();
}
