// Berth beside Nomad and Kubernetes, in turns, on the workload of the peers' drivers.
// PEER_BIN=DIR npm run bench -- peers DRIVERS [--rounds 5] [--only berth] [--runs hold|start] [--idle SECONDS]
// `--idle 0` leaves out the processor time at rest.
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { MiB } from '@berth/contracts';
import { serviceOf, timeBurst, withFleet } from './scale/burst';
import { meterCpu, peaksMiB, peaksSharedOnceMiB } from './scale/usage';

const NODES = 500;
const WRITERS = 32;
const PROBES = 100;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '5' },
    only: { type: 'string', multiple: true, default: ['nomad', 'berth', 'kube'] },
    runs: { type: 'string', default: 'hold' },
    idle: { type: 'string', default: '60' },
  },
});
const driver = (name: string) => resolve(positionals[0], `${name}.mjs`);
const common = await import(pathToFileURL(driver('common')).href);

/** Nomad now and then ends the stream that its driver watches, so a failed run is made once more. */
function measurePeer(name: string, again = true) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [driver(name)], { encoding: 'utf8' });
  if (status !== 0) {
    if (!again) throw new Error(`The driver of ${name} failed: ${stdout}${stderr}`);
    console.error(name, 'failed, and is run again:', stdout.trim());
    return measurePeer(name, false);
  }
  const result = JSON.parse(stdout);
  return { placedPerS: result.placedPerS, latencyMs: result.latencyMs, memoryMiB: result.peakRssMiB };
}

/** The steps of the peers' drivers, with their HTTP client and their clock. */
function measureBerth() {
  const capacity = { cpuMillis: 1000 * common.NODE.cores, memoryBytes: common.NODE.memoryMiB * MiB };
  return withFleet(NODES, { runs: values.runs, capacity }, async (cluster, fleet) => {
    const { api, token } = cluster.connection;
    const http = common.jsonClient({ port: new URL(api).port, headers: { authorization: `Bearer ${token}` } });
    const submit = (app) => http.text('POST', '/v1/apply', [serviceOf(app)]);
    const warmUp = { ...common.PROBE, name: 'warm-up' };
    await timeBurst(cluster, fleet, [warmUp], () => submit(warmUp));
    await sleep(1000);

    const apps = common.workload({ apps: 50, replicas: 5000 });
    const burst = await timeBurst(cluster, fleet, apps, () => common.inParallel(apps, WRITERS, submit));
    await sleep(5000);

    const assigned = new common.Sightings();
    fleet.behaviour.onAssign = ({ workload }) => assigned.mark(workload);
    const latencyMs = await common.idleLatency(PROBES, assigned, (name) => submit({ ...common.PROBE, name }));
    const listed = await cluster.api.list('runs');
    if (listed.filter(({ workload }) => workload.startsWith('app-')).length !== 5000)
      throw new Error('Runs are missing.');

    const memoryMiB = peaksMiB(cluster);
    // The peers run no node agent. This one's figure includes its keeper.
    const withoutAgentMiB = memoryMiB.total - memoryMiB.agent;
    const measured = { ...burst, latencyMs, memoryMiB, withoutAgentMiB, sharedOnceMiB: peaksSharedOnceMiB(cluster) };
    if (Number(values.idle) === 0) return measured;

    const idle = async () => {
      // By then V8 has given back the memory of the last work, which is done once.
      await sleep(500 * Number(values.idle));
      const usedSince = meterCpu(cluster);
      await sleep(1000 * Number(values.idle));
      return Object.fromEntries(
        Object.entries(usedSince()).map(([part, s]) => [part, common.round((100 * s) / Number(values.idle))]),
      );
    };
    fleet.startHeld();
    const syncingPercent = await idle();
    await cluster.api.apply([{ kind: 'policy', liveness: { suspectAfter: '10m', lostAfter: '20m' } }]);
    fleet.stop();
    return { ...measured, syncingPercent, idlePercent: await idle() };
  });
}

const results = new Map(values.only.map((name) => [name, []]));
for (let round = 1; round <= Number(values.rounds); round++) {
  for (const [name, runs] of results) {
    runs.push(name === 'berth' ? await measureBerth() : measurePeer(name));
    console.error(name, JSON.stringify(runs.at(-1)));
  }
}

const medians = Array.from(results, ([name, runs]) => {
  const median = (figure) => (figure(runs[0]) === undefined ? '' : common.summary(runs.map(figure)).p50);
  const row = {
    'placements/s': median((run) => run.placedPerS),
    'p50 ms': median((run) => run.latencyMs.p50),
    'p99 ms': median((run) => run.latencyMs.p99),
    'peak MiB': median((run) => run.memoryMiB.total),
    'without the agent': median((run) => run.withoutAgentMiB),
    'shared pages once': median((run) => run.sharedOnceMiB?.total),
    '% of a core, nodes syncing': median((run) => run.syncingPercent?.total),
    '% of a core, idle': median((run) => run.idlePercent?.total),
  };
  return [name, row];
});
console.table(Object.fromEntries(medians));
