import type { RedundancyMode } from '@berth/contracts';
import type { Law, Steps } from './law';

/** What the rest of a job is expected to take, with the extras that have been added so far. Times are in lifetimes. */
export interface Forecast {
  /** The time until the job is done. */
  readonly time: number;
  /** The time that its runs will still take, added together. */
  readonly runTime: number;
  /** Starts one more run where it helps most, and returns the index of the task that it copies, if it is a copy. */
  addExtra(): number;
}

export interface AgedRun {
  index: number;
  age: number;
}

/** Once the chance that a job is still unfinished falls below this, later time steps are left out. */
const NEGLIGIBLE = 1e-4;

export function forecast(mode: RedundancyMode, law: Law, runs: readonly AgedRun[], missing: number): Forecast {
  const rest = mode === 'coded' ? new CodedForecast(law.steps, missing) : new ReplicatedForecast(law.steps);
  // Runs of the same age have the same chances of lasting, which are computed once.
  let [age, chances] = [0, law.steps.fresh];
  for (const run of runs) {
    if (run.age !== age) {
      age = run.age;
      chances = [];
      const soFar = law.lasting(age);
      for (const middle of law.steps.middles) chances.push(law.lasting(age + middle) / soFar);
    }
    rest.add(chances, run.index);
  }
  return rest;
}

/** For each of the law's time steps, the chance that a run is still going. */
type Chances = readonly number[];

class CodedForecast implements Forecast {
  time = 0;
  runTime = 0;
  private runs = 0;
  private horizon: number;
  /** For each step, the chance that exactly 0, 1, … of the missing results have come. */
  private readonly results: number[] = [];

  constructor(
    private readonly steps: Steps,
    private readonly missing: number,
  ) {
    this.horizon = steps.widths.length;
    for (let at = 0; at < this.horizon * missing; at++) this.results.push(at % missing === 0 ? 1 : 0);
  }

  addExtra(): number {
    this.add(this.steps.fresh);
    return 0;
  }

  add(run: Chances): void {
    const { steps, results, missing } = this;
    const runs = ++this.runs;
    const possible = Math.min(missing, runs + 1);
    let time = 0;
    let runTime = 0;
    for (let step = 0; step < this.horizon; step++) {
      const going = run[step] ?? 0;
      let unfinished = 0;
      let running = 0;
      let oneFewer = 0;
      for (let done = 0, at = step * missing; done < possible; done++, at++) {
        const before = results[at] ?? 0;
        const after = oneFewer + (before - oneFewer) * going;
        results[at] = after;
        oneFewer = before;
        unfinished += after;
        running += after * (runs - done);
      }
      const width = steps.widths[step] ?? 0;
      time += width * unfinished;
      runTime += width * running;
      if (unfinished < NEGLIGIBLE) this.horizon = step;
    }
    this.time = time;
    this.runTime = runTime;
  }
}

interface Task {
  index: number;
  runs: number;
  /** For each step, the chance that none of its runs has finished. */
  unfinished: number[];
  time: number;
}

class ReplicatedForecast implements Forecast {
  private readonly tasks: Task[] = [];

  constructor(private readonly steps: Steps) {}

  get time(): number {
    const { widths } = this.steps;
    let time = 0;
    for (let step = 0; step < widths.length; step++) {
      let allDone = 1;
      for (const { unfinished } of this.tasks) allDone *= 1 - (unfinished[step] ?? 0);
      time += (widths[step] ?? 0) * (1 - allDone);
    }
    return time;
  }

  get runTime(): number {
    return this.tasks.reduce((sum, task) => sum + task.runs * task.time, 0);
  }

  addExtra(): number {
    const { index } = this.tasks.reduce((slowest, task) => (task.time > slowest.time ? task : slowest));
    this.add(this.steps.fresh, index);
    return index;
  }

  add(run: Chances, index: number): void {
    const { widths } = this.steps;
    let task = this.tasks.find((other) => other.index === index);
    if (!task) this.tasks.push((task = { index, runs: 0, unfinished: [], time: 0 }));
    task.runs += 1;
    task.time = 0;
    for (let step = 0; step < widths.length; step++) {
      const unfinished = (task.runs === 1 ? 1 : (task.unfinished[step] ?? 0)) * (run[step] ?? 0);
      task.unfinished[step] = unfinished;
      task.time += (widths[step] ?? 0) * unfinished;
    }
  }
}
