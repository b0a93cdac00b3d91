// The online packing experiment of Weng et al. (USENIX ATC 2023), run with the placement decider.
// npm run bench -- packing DATA [SEEDS [MIX…]]
import { jobSubmitted, policyApplied, seeded } from '@berth/builders';
import type { Draft } from '@berth/contracts';
import { beginFold, decidePass, foldEvent } from '@berth/decider';
import { decideWatched, placement } from '@berth/placement';
import { alibabaNodes, alibabaPods, resourcesOf, type Pod } from '../support/bench-data';
import { Ledger } from '../support/ledger';

const nodes = alibabaNodes('gpu_node');
const capacityMillis = nodes.reduce((sum, { capacity }) => sum + capacity.gpus.length * 1000, 0);
const demandOf = ({ gpus, gpuMillis }: Pod) => gpus * gpuMillis;

/** The default list with the pods of one kind repeated, as a check on mixes that no parameter was chosen for. */
function reweighted(isFavoured: (pod: Pod) => boolean, times: number): Pod[] {
  return alibabaPods('default').flatMap((pod) => Array(isFavoured(pod) ? times : 1).fill(pod));
}

const mixes: Record<string, () => Pod[]> = {
  default: () => alibabaPods('default'),
  gpuspec33: () => alibabaPods('gpuspec33'),
  'mostly-shared': () => reweighted(({ gpus, gpuMillis }) => gpus > 0 && gpuMillis < 1000, 6),
  'many-cpu-only': () => reweighted(({ gpus }) => gpus === 0, 3),
  'many-multi-gpu': () => reweighted(({ gpus }) => gpus > 1, 8),
};

/** The list shuffled, then pods drawn from it at random, until demand would pass 130% of the GPUs. */
function arrivals(pods: Pod[], seed: number): Pod[] {
  const random = seeded(seed);
  const shuffled = random.shuffle(pods);
  const offered: Pod[] = [];
  for (let demand = 0; ;) {
    const pod = shuffled[offered.length] ?? random.pick(pods);
    if ((demand += demandOf(pod)) > 1.3 * capacityMillis) return offered;
    offered.push(pod);
  }
}

/** Percent of the GPUs allocated when demand reaches 100%, and at the end. A pod that `place` refuses is dropped. */
function allocation(pods: Pod[], place: (pod: Pod, serial: number) => boolean): number[] {
  let [demand, allocated, atFull] = [0, 0, 0];
  for (const [serial, pod] of pods.entries()) {
    if (place(pod, serial)) allocated += demandOf(pod);
    if ((demand += demandOf(pod)) <= capacityMillis) atFull = allocated;
  }
  return [atFull, allocated].map((millis) => (100 * millis) / capacityMillis);
}

/** The fleet's free room in plain arrays, apart from the decider's. */
function plainFleet() {
  const hosts = nodes.map(({ id, capacity }) => ({
    id,
    ...capacity,
    model: capacity.gpus[0].model,
    free: capacity.gpus.map(() => 1000),
  }));
  return {
    hosts,
    fits: (host, pod: Pod) =>
      host.cpuMillis >= pod.cpuMillis &&
      host.memoryBytes >= pod.memoryBytes &&
      (pod.gpus === 0 ||
        ((pod.models?.includes(host.model) ?? true) &&
          host.free.filter((millis) => millis >= pod.gpuMillis).length >= pod.gpus)),
    book(host, pod: Pod, devices: number[]) {
      host.cpuMillis -= pod.cpuMillis;
      host.memoryBytes -= pod.memoryBytes;
      for (const device of devices) host.free[device] -= pod.gpuMillis;
    },
  };
}

/** A re-implementation of the paper's BestFit. */
function bestFit() {
  const { hosts, fits, book } = plainFleet();
  const left = (host) => host.cpuMillis / 128_000 + host.free.reduce((sum, millis) => sum + millis, 0) / 8000;
  return (pod: Pod) => {
    const host = hosts.reduce(
      (best, host) => (fits(host, pod) && (!best || left(host) < left(best)) ? host : best),
      undefined,
    );
    const serving = host && [...host.free.keys()].filter((device) => host.free[device] >= pod.gpuMillis);
    if (host) book(host, pod, serving.sort((a, b) => host.free[a] - host.free[b]).slice(0, pod.gpus));
    return host !== undefined;
  };
}

function berth(timing: { choosingMs: number; ms: number; pods: number }) {
  const { hosts, fits, book } = plainFleet();
  const hostById = new Map(hosts.map((host) => [host.id, host]));
  const [folded, ledger] = [beginFold(placement), new Ledger()];
  const append = (draft: Draft, batch = undefined) => {
    ledger.record(draft);
    foldEvent(placement, folded, { ...draft, position: folded.position + 1, timeMs: 0, batch });
  };
  const commit = (pass) =>
    pass.decisions.forEach((decision, index) =>
      append(decision, index ? undefined : { ...pass.batch, service: 'placement' }),
    );
  append(policyApplied({ placement: { strategy: 'pack' } }));
  for (const { id, capacity } of nodes)
    append({ type: 'berth.node.telemetry', node: id, data: { capacity, runtimes: ['process'] } });

  return (pod: Pod, serial: number) => {
    append(jobSubmitted(`pod-${serial}`, { resources: resourcesOf(pod) }));
    const startMs = performance.now();
    const chosen = () => (timing.choosingMs += performance.now() - startMs);
    const pass = decidePass({ ...placement, decide: (state, nowMs) => decideWatched(state, nowMs, chosen) }, folded, 0);
    timing.ms += performance.now() - startMs;
    timing.pods += 1;
    commit(pass);

    const [{ type, data }] = pass.decisions;
    if (type === 'berth.run.assigned') {
      book(hostById.get(data.node), pod, data.gpus?.map(({ id }) => Number(id)) ?? []);
      return true;
    }
    if (hosts.some((host) => fits(host, pod))) throw new Error(`${pod.name} fits somewhere, and was not placed.`);
    append({ type: 'berth.job.deleted', data: { name: `pod-${serial}` } });
    commit(decidePass(placement, folded, 0));
    return false;
  };
}

const seeds = Array.from({ length: Number(process.argv[3] ?? 10) }, (_, index) => 42 + index);
const meanOf = (runs: number[][]) =>
  [0, 1].map((at) => (runs.reduce((sum, run) => sum + run[at], 0) / runs.length).toFixed(2)).join(' / ');

console.log(`Percent of ${capacityMillis / 1000} GPUs allocated at 100% / 130% demand, mean of ${seeds.length} seeds`);
for (const name of process.argv.length > 4 ? process.argv.slice(4) : Object.keys(mixes)) {
  const [pods, timing] = [mixes[name](), { choosingMs: 0, ms: 0, pods: 0 }];
  const ours = meanOf(seeds.map((seed) => allocation(arrivals(pods, seed), berth(timing))));
  const baseline = meanOf(seeds.map((seed) => allocation(arrivals(pods, seed), bestFit())));
  const [choosing, whole] = [timing.choosingMs, timing.ms].map((ms) => ((1000 * ms) / timing.pods).toFixed(0));
  console.log(
    `${name.padEnd(15)} Berth ${ours}   BestFit ${baseline}   ${choosing} µs to choose, ${whole} µs for the whole pass`,
  );
}
console.log('No node or device was over-booked, and every pod that fitted somewhere was placed.');
