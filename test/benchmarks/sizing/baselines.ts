// Re-implementations of published ways to size a run, adapted to the replay. They are not their authors' programs.
import { DAY_MS, MiB } from '@berth/contracts';
import { hoursOf, type Ladder, type SizingPolicy, type Submission, type TraceRun } from '@berth/traces';

/** A weighted least-squares line of peak on input, kept up to date by Welford's method. */
class Line {
  private weight = 0;
  private meanInput = 0;
  private meanPeak = 0;
  private sxx = 0;
  private sxy = 0;
  private syy = 0;

  add(run: TraceRun, weight = 1): this {
    const [dx, dy] = [inputOf(run) - this.meanInput, run.peakBytes - this.meanPeak];
    this.weight += weight;
    const share = weight / this.weight;
    this.meanInput += share * dx;
    this.meanPeak += share * dy;
    this.sxx += weight * (1 - share) * dx * dx;
    this.sxy += weight * (1 - share) * dx * dy;
    this.syy += weight * (1 - share) * dy * dy;
    return this;
  }

  at(run: Submission): number {
    return this.meanPeak + (this.sxx > 0 ? this.sxy / this.sxx : 0) * (inputOf(run) - this.meanInput);
  }

  get correlation(): number {
    return this.sxx * this.syy > 0 ? this.sxy / Math.sqrt(this.sxx * this.syy) : 0;
  }

  get deviation(): number {
    return Math.sqrt((this.syy * Math.max(0, 1 - this.correlation ** 2)) / Math.max(1, this.weight - 1));
  }
}

/** A job's finished runs, with the totals that spare each method a pass over them all. */
class Past {
  readonly byPeak: TraceRun[] = [];
  readonly line = new Line();
  latestMs = 0;
  hours = 0;
  largestInput = 0;
  /** The number of runs, with each one's weight halving every day. */
  fadedRuns = 0;

  add(run: TraceRun): void {
    let [low, high] = [0, this.byPeak.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.byPeak[middle].peakBytes <= run.peakBytes) low = middle + 1;
      else high = middle;
    }
    this.byPeak.splice(low, 0, run);
    this.line.add(run);
    this.fadedRuns = this.fadedRuns * fade(run.finishMs - this.latestMs) + 1;
    this.latestMs = run.finishMs;
    this.hours += hoursOf(run);
    this.largestInput = Math.max(this.largestInput, inputOf(run));
  }
}

/** Fits a job's past runs, and returns the way to size its next ones. */
type Method = (past: Past) => (run: Submission) => Ladder;

const sum = <T>(items: T[], of: (item: T) => number) => items.reduce((total, item) => total + of(item), 0);
const inputOf = (run: Submission) => run.inputBytes ?? 0;
const fade = (ageMs: number) => Math.exp((-Math.LN2 * ageMs) / DAY_MS);

function perJob(method: Method): SizingPolicy {
  const jobs = new Map<string, { past: Past; fitted?: ReturnType<Method> }>();
  return {
    learn(run) {
      const { past = new Past() } = jobs.get(run.job) ?? {};
      past.add(run);
      jobs.set(run.job, { past });
    },
    size(run) {
      const job = jobs.get(run.job);
      return (job.fitted ??= method(job.past))(run);
    },
  };
}

/** Kubernetes' Vertical Pod Autoscaler, without its histogram's buckets. */
const vpa: Method = ({ byPeak, latestMs, fadedRuns }) => {
  let above = 0;
  const { peakBytes } = byPeak.findLast((run) => (above += fade(latestMs - run.finishMs)) > 0.1 * fadedRuns);
  const firstBytes = Math.max(1.15 * peakBytes, 250 * MiB);
  return () => ({ firstBytes, after: (bytes) => Math.max(1.2 * bytes, bytes + 100 * MiB) });
};

/** Robusta's Kubernetes Resource Recommender. */
const krr: Method = ({ byPeak, latestMs }) => {
  const { peakBytes } = byPeak.findLast((run) => latestMs - run.finishMs <= 14 * DAY_MS);
  return () => ({ firstBytes: 1.15 * peakBytes, after: (bytes) => 1.25 * bytes });
};

/** Witt et al.'s percentile predictor. */
const p95: Method = ({ byPeak }) => {
  const firstBytes = byPeak[Math.ceil((byPeak.length * 95) / 100) - 1].peakBytes;
  return () => ({ firstBytes });
};

/** Witt et al.'s linear regression. */
const lr: Method =
  ({ byPeak, line }) =>
  (run) => ({ firstBytes: Math.max(line.at(run) + line.deviation, byPeak[0].peakBytes) });

/** Tovar et al.: the past peak that would have wasted least, had each kill been retried at the largest. */
const tovar: Method = ({ byPeak, hours }) => {
  const largestBytes = byPeak.at(-1).peakBytes;
  let retried = 0;
  let best = { bytes: largestBytes, cost: Infinity };
  for (let index = byPeak.length - 1; index >= 0 && byPeak[0].peakBytes * hours + retried < best.cost; index--) {
    const cost = byPeak[index].peakBytes * hours + retried;
    if (cost < best.cost) best = { bytes: byPeak[index].peakBytes, cost };
    retried += largestBytes * hoursOf(byPeak[index]);
  }
  return () => ({ firstBytes: best.bytes, after: (bytes) => (bytes < largestBytes ? largestBytes : 2 * bytes) });
};

/** Lehmann et al.'s Ponder. */
const ponder: Method = ({ byPeak, largestInput, line: plain }) => {
  const offsetBytes = 128 * MiB;
  const largest = byPeak.at(-1);
  const correlated = plain.correlation > 0.3;
  let line = plain;
  for (let round = 0; correlated && round < 10; round++) {
    const last = line;
    line = byPeak.reduce((next, run) => next.add(run, last.at(run) > run.peakBytes ? 0.02 : 1), new Line());
  }

  const predict = (run: Submission) => {
    if (byPeak.length < 5) return largestInput > inputOf(run) ? largest.peakBytes + offsetBytes : run.requestedBytes;
    if (!correlated) return largest.peakBytes + offsetBytes;
    const onLine = Math.max(line.at(run), byPeak[0].peakBytes);
    const bounded = (inputOf(run) < largestInput ? Math.min : Math.max)(onLine, largest.peakBytes);
    const span = Math.max(largestInput, inputOf(run));
    const nearness = (past: TraceRun) => 1.01 - Math.abs(inputOf(past) - inputOf(run)) / span;
    const residual = (past: TraceRun) => past.peakBytes - line.at(past);
    const weight = sum(byPeak, nearness);
    const mean = sum(byPeak, (past) => nearness(past) * residual(past)) / weight;
    const variance = sum(byPeak, (past) => nearness(past) * (residual(past) - mean) ** 2) / weight;
    return bounded + Math.max(offsetBytes, 2 * Math.sqrt(variance));
  };
  return (run) => ({
    firstBytes: Math.min(predict(run), run.requestedBytes),
    after: (bytes) => (bytes < run.requestedBytes ? run.requestedBytes : 2 * bytes),
  });
};

const doubling =
  (method: Method): Method =>
  (past) => {
    const size = method(past);
    return (run) => ({ firstBytes: size(run).firstBytes });
  };

const withEitherRetry = (method: Method) => [() => perJob(method), () => perJob(doubling(method))];

/** Each baseline's variants, of which the better counts: one with a retry of its own is also tried with doubling. */
export const baselines: Record<string, (() => SizingPolicy)[]> = {
  VPA: withEitherRetry(vpa),
  KRR: withEitherRetry(krr),
  P95: [() => perJob(p95)],
  LR: [() => perJob(lr)],
  Tovar: withEitherRetry(tovar),
  Ponder: withEitherRetry(ponder),
};
