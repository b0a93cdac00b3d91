// Re-implementations of published ways to size a run, adapted to the replay. They are not their authors' programs.
import { DAY_MS, MiB } from '@berth/contracts';
import { hoursOf, type Ladder, type SizingPolicy, type Submission, type TraceRun } from '@berth/traces';

interface Past {
  inOrder: TraceRun[];
  byPeak: TraceRun[];
}

/** Fits a job's past runs, and returns the way to size its next ones. */
type Method = (past: Past) => (run: Submission) => Ladder;

const sum = <T>(items: T[], of: (item: T) => number) => items.reduce((total, item) => total + of(item), 0);
const inputOf = (run: Submission) => run.inputBytes ?? 0;
const peakOf = (run: TraceRun) => run.peakBytes;

function perJob(method: Method): SizingPolicy {
  const jobs = new Map<string, Past & { fitted?: ReturnType<Method> }>();
  return {
    learn(run) {
      const { inOrder = [], byPeak = [] } = jobs.get(run.job) ?? {};
      inOrder.push(run);
      byPeak.splice(byPeak.findLastIndex((other) => other.peakBytes <= run.peakBytes) + 1, 0, run);
      jobs.set(run.job, { inOrder, byPeak });
    },
    size(run) {
      const job = jobs.get(run.job);
      return (job.fitted ??= method(job))(run);
    },
  };
}

function fitLine(runs: TraceRun[], weightOf: (run: TraceRun) => number = () => 1) {
  const weight = sum(runs, weightOf);
  const meanInput = sum(runs, (run) => weightOf(run) * inputOf(run)) / weight;
  const meanPeak = sum(runs, (run) => weightOf(run) * run.peakBytes) / weight;
  const sxx = sum(runs, (run) => weightOf(run) * (inputOf(run) - meanInput) ** 2);
  const sxy = sum(runs, (run) => weightOf(run) * (inputOf(run) - meanInput) * (run.peakBytes - meanPeak));
  const syy = sum(runs, (run) => weightOf(run) * (run.peakBytes - meanPeak) ** 2);
  const slope = sxx > 0 ? sxy / sxx : 0;
  return {
    at: (run: Submission) => meanPeak + slope * (inputOf(run) - meanInput),
    correlation: sxx * syy > 0 ? sxy / Math.sqrt(sxx * syy) : 0,
  };
}

/** Kubernetes' Vertical Pod Autoscaler, without its histogram's buckets. */
const vpa: Method = ({ inOrder, byPeak }) => {
  const latestMs = inOrder.at(-1).finishMs;
  const weights = byPeak.map((run) => Math.exp((Math.LN2 * (run.finishMs - latestMs)) / DAY_MS));
  let left = 0.9 * sum(weights, (weight) => weight);
  const { peakBytes } = byPeak.find((_, index) => (left -= weights[index]) <= 0);
  const firstBytes = Math.max(1.15 * peakBytes, 250 * MiB);
  return () => ({ firstBytes, after: (bytes) => Math.max(1.2 * bytes, bytes + 100 * MiB) });
};

/** Robusta's Kubernetes Resource Recommender. */
const krr: Method = ({ inOrder, byPeak }) => {
  const { peakBytes } = byPeak.findLast((run) => inOrder.at(-1).finishMs - run.finishMs <= 14 * DAY_MS);
  return () => ({ firstBytes: 1.15 * peakBytes, after: (bytes) => 1.25 * bytes });
};

/** Witt et al.'s percentile predictor. */
const p95: Method = ({ byPeak }) => {
  const firstBytes = byPeak[Math.ceil((byPeak.length * 95) / 100) - 1].peakBytes;
  return () => ({ firstBytes });
};

/** Witt et al.'s linear regression. */
const lr: Method = ({ byPeak }) => {
  const line = fitLine(byPeak);
  const deviation = Math.sqrt(
    sum(byPeak, (run) => (run.peakBytes - line.at(run)) ** 2) / Math.max(1, byPeak.length - 1),
  );
  return (run) => ({ firstBytes: Math.max(line.at(run) + deviation, byPeak[0].peakBytes) });
};

/** Tovar et al.: the past peak that would have wasted least, had each kill been retried at the largest. */
const tovar: Method = ({ byPeak }) => {
  const largestBytes = byPeak.at(-1).peakBytes;
  const hours = sum(byPeak, hoursOf);
  let killedHours = hours;
  let best = { bytes: largestBytes, cost: Infinity };
  for (const run of byPeak) {
    killedHours -= hoursOf(run);
    const cost = run.peakBytes * hours + largestBytes * killedHours;
    if (cost < best.cost) best = { bytes: run.peakBytes, cost };
  }
  return () => ({ firstBytes: best.bytes, after: (bytes) => (bytes < largestBytes ? largestBytes : 2 * bytes) });
};

/** Lehmann et al.'s Ponder. */
const ponder: Method = ({ byPeak }) => {
  const offsetBytes = 128 * MiB;
  const largest = byPeak.at(-1);
  const largestInput = byPeak.reduce((most, run) => Math.max(most, inputOf(run)), 0);
  let line = fitLine(byPeak);
  const correlated = line.correlation > 0.3;
  for (let round = 0; correlated && round < 10; round++) {
    const { at } = line;
    line = fitLine(byPeak, (run) => (at(run) > run.peakBytes ? 0.02 : 1));
  }

  const predict = (run: Submission) => {
    if (byPeak.length < 5) return largestInput > inputOf(run) ? largest.peakBytes + offsetBytes : run.requestedBytes;
    if (!correlated) return largest.peakBytes + offsetBytes;
    const onLine = Math.max(line.at(run), byPeak[0].peakBytes);
    const bounded = (inputOf(run) < largestInput ? Math.min : Math.max)(onLine, largest.peakBytes);
    const span = Math.max(largestInput, inputOf(run));
    const nearness = (past: TraceRun) => 1.01 - Math.abs(inputOf(past) - inputOf(run)) / span;
    const residual = (past: TraceRun) => peakOf(past) - line.at(past);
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
