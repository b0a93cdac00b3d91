import { percentile } from '@berth/contracts';
import { remember } from '@berth/decider';
import type { Baseline, ReputationState, Sample } from './state';

/*
 * Each workload's usual duration and temperature rise, so that a node is compared with other nodes, not with a
 * constant.
 */

const MAX_WORKLOADS = 10_000;
const SAMPLES = 15;
/** A busy node must not push out the samples of the other nodes, with which it is compared. */
const SAMPLES_PER_NODE = 5;

function baselineOf({ baselines, timeMs }: ReputationState, workload: string): Baseline {
  const known = baselines.get(workload) ?? { durationsMs: [], risesC: [], updatedAtMs: timeMs };
  known.updatedAtMs = timeMs;
  remember(baselines, workload, known, MAX_WORKLOADS);
  return known;
}

function addSample(samples: Sample[], sample: Sample): void {
  const isOwn = ({ node }: Sample): boolean => node === sample.node;
  if (samples.filter(isOwn).length >= SAMPLES_PER_NODE) samples.splice(samples.findIndex(isOwn), 1);
  if (samples.push(sample) > SAMPLES) samples.shift();
}

function median(samples: Sample[]): number | undefined {
  const values = samples.map(({ value }) => value);
  return percentile(values, 50);
}

/** Notes a success's duration, and returns it divided by the workload's median on other nodes, if it has run on any. */
export function compareDuration(state: ReputationState, workload: string, sample: Sample): number | undefined {
  const { durationsMs } = baselineOf(state, workload);
  const typicalMs = median(durationsMs.filter(({ node }) => node !== sample.node));
  addSample(durationsMs, sample);
  // Between very short runs, the ratio is mostly noise.
  const { shortestRunMs } = state.policy;
  return typicalMs === undefined
    ? undefined
    : Math.max(sample.value, shortestRunMs) / Math.max(typicalMs, shortestRunMs);
}

/** Notes a run's temperature rise, and returns whether it was a spike. */
export function compareRise(state: ReputationState, workload: string, sample: Sample): boolean {
  const { risesC } = baselineOf(state, workload);
  const usualC = median(risesC.filter(({ node }) => node !== sample.node)) ?? median(risesC) ?? 0;
  addSample(risesC, sample);
  const { spikeAboveC, spikeFactor } = state.policy;
  return sample.value > (usualC > spikeAboveC ? usualC * spikeFactor : spikeAboveC);
}
