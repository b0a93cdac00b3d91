import type { Random } from '@berth/random';
import { countRun, Law, newTally, usualAfter, type Cluster, type Policy } from '@berth/redundancy';
import TinyQueue from 'tinyqueue';
import { workloadOf, type Model, type Workload } from './model';
import { randomStream } from './seeds';
import { Workers, type SimulatedJob, type SimulatedRun } from './workers';

/** How many runs the scheduler remembers, and after how many jobs it works out their law again. */
const MEMORY_RUNS = 100_000;
const RELEARN_JOBS = 100;

/** The end of a run or, without one, a review. One that no longer applies stays in the heap and is passed over. */
interface Event {
  at: number;
  job: SimulatedJob;
  run: SimulatedRun | undefined;
}

export interface Watcher {
  started?(job: SimulatedJob, now: number): void;
  finished?(job: SimulatedJob, now: number): void;
}

/** One first-in, first-out queue before a cluster, moved on from event to event. Only it knows when a run will end. */
export class Simulation {
  now = 0;
  finished = 0;
  /** The integral of occupancy over time. */
  occupiedTime = 0;
  private readonly workload: Workload;
  private readonly workers: Workers;
  private readonly jobRandom: Random;
  private readonly slowdownRandom: Random;
  private readonly events = new TinyQueue<Event>([], (a, b) => a.at - b.at);
  /** Jobs that have arrived and not started, by serial. */
  private readonly queue = new Map<number, SimulatedJob>();
  /** Jobs whose review is overdue for want of room. */
  private readonly cramped = new Set<SimulatedJob>();
  private arrived = 0;
  private started = 0;
  private nextArrivalAt: number;
  private readonly tally = newTally();
  private law = new Law(this.tally);
  private usualLifetime: number | undefined;

  /** `jobs` arrive in all. */
  constructor(
    private readonly model: Model,
    private readonly policy: Policy,
    private readonly options: { seed: number; jobs: number },
    private readonly watcher: Watcher,
  ) {
    this.workload = workloadOf(model);
    this.workers = new Workers(model.workers, model.slots);
    this.jobRandom = randomStream(options.seed, 'jobs');
    this.slowdownRandom = randomStream(options.seed, 'slowdowns');
    this.nextArrivalAt = this.workload.gap.draw(this.jobRandom);
  }

  get queued(): number {
    return this.queue.size;
  }

  /** Goes on until this many jobs have finished, counted from the start. */
  runUntil(finished: number): void {
    while (this.finished < Math.min(finished, this.options.jobs)) {
      const event = (this.events.peek()?.at ?? Infinity) < this.nextArrivalAt ? this.events.pop() : undefined;
      if (event && !(event.run ? event.run.live : event.job.reviewAt === event.at)) continue;
      const at = event?.at ?? this.nextArrivalAt;
      this.occupiedTime += this.workers.occupancy * (at - this.now);
      this.now = at;
      if (!event) this.arrive();
      else if (event.run) this.complete(event.run);
      else this.review(event.job);
      this.startQueued();
    }
  }

  private arrive(): void {
    const { workload, jobRandom, now } = this;
    const results = workload.results.draw(jobRandom);
    const lifetime = workload.lifetime.draw(jobRandom);
    this.usualLifetime = usualAfter(this.usualLifetime, lifetime);
    this.queue.set(this.arrived, {
      mode: this.model.mode,
      results,
      lifetime,
      usualLifetime: this.usualLifetime,
      law: this.law,
      serial: this.arrived,
      arrivedAt: now,
      extras: undefined,
      startedAt: now,
      reviewedAt: now,
      reviewAt: Infinity,
      missing: results,
      running: [],
      durations: [],
    });
    this.arrived += 1;
    this.nextArrivalAt = this.arrived < this.options.jobs ? now + workload.gap.draw(jobRandom) : Infinity;
  }

  private startQueued(): void {
    const { policy, workers } = this;
    for (let job = this.queue.get(this.started); job; job = this.queue.get(this.started)) {
      const room = workers.roomFor(job) - job.results;
      if (room < 0) return;
      job.law = this.law;
      job.extras ??= policy.extrasAtStart(job, this.cluster(room, this.queued - 1));
      if (policy.waitsForExtras && room < Math.min(job.extras, this.model.workers - job.results)) return;

      this.queue.delete(this.started++);
      job.startedAt = job.reviewedAt = this.now;
      const runs = job.results + Math.min(job.extras, room);
      for (let serial = 0; serial < runs; serial++) this.launch(job, serial % job.results, serial >= job.results);
      this.watcher.started?.(job, this.now);
      this.planReview(job);
    }
  }

  private launch(job: SimulatedJob, index: number, repeated: boolean, worker = this.workers.emptiestFor(job)): void {
    if (!worker) throw new Error('A run was started with no room for it.');
    const run = { index, startedAt: this.now, repeated, job, worker, live: true };
    this.workers.add(run);
    this.events.push({ at: this.now + job.lifetime * this.workload.slowdown.draw(this.slowdownRandom), job, run });
  }

  private stop(run: SimulatedRun, ending: 'finished' | 'stopped' = 'stopped'): void {
    this.workers.remove(run);
    countRun(this.tally, (this.now - run.startedAt) / run.job.lifetime, ending, MEMORY_RUNS);
  }

  private complete(run: SimulatedRun): void {
    const { job } = run;
    this.stop(run, 'finished');
    job.durations.push(this.now - run.startedAt);
    job.missing -= 1;
    if (job.missing === 0 || job.mode === 'replicated') {
      for (const other of job.running.filter(({ index }) => job.missing === 0 || index === run.index)) this.stop(other);
    }
    this.planReview(job);
    if (job.missing === 0) {
      this.finished += 1;
      if (this.finished < RELEARN_JOBS || this.finished % RELEARN_JOBS === 0) this.law = new Law(this.tally);
      this.watcher.finished?.(job, this.now);
    }
    for (const cramped of this.cramped) {
      if (this.workers.roomFor(cramped) > 0) this.review(cramped);
    }
  }

  private review(job: SimulatedJob): void {
    const room = this.workers.roomFor(job);
    const { copy = [], restart = [] } = this.policy.later?.review(job, this.cluster(room, this.queued)) ?? {};
    for (const run of restart) {
      this.stop(run);
      this.launch(job, run.index, true, run.worker);
    }
    for (const run of copy.slice(0, room)) {
      run.repeated = true;
      this.launch(job, run.index, true);
    }
    job.reviewedAt = this.now;
    job.reviewAt = Infinity;
    if (copy.length > room) this.cramped.add(job);
    else this.planReview(job);
  }

  private planReview(job: SimulatedJob): void {
    if (!this.policy.later) return;
    this.cramped.delete(job);
    const at = job.missing === 0 ? Infinity : Math.max(this.now, this.policy.later.dueAt(job));
    if (at !== job.reviewAt && at < Infinity) this.events.push({ at, job, run: undefined });
    job.reviewAt = at;
  }

  private cluster(room: number, queued: number): Cluster {
    const { now, workers } = this;
    return { now, room, queued, occupancy: workers.occupancy, workerLoads: () => workers.loads() };
  }
}
