// Replays a year of recorded server faults under the placement and reputation deciders, and counts interrupted jobs.
// Usage: npm run bench -- faults DATA [--runs N] [--first-seed N] [--utilisation PERCENT]… [--case NAME]…
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { jobSubmitted, nodeReported, policyApplied, runFinished, seeded, times, type Random } from '@berth/builders';
import { DAY_MS, defaultPolicy } from '@berth/contracts';
import { placement } from '@berth/placement';
import { reputation } from '@berth/reputation';
import { InProcess } from '../support/in-process';

/** The trace lists only the servers that failed. */
const SERVERS = 400;
/** Often enough that no idle node is forgotten. */
const TELEMETRY_EVERY_DAYS = 30;

/** `moved` is the control: with each fault on a random server, a server's past says nothing. */
const cases = {
  reputation: { deciders: [reputation, placement], moved: false },
  none: { deciders: [placement], moved: false },
  'moved-reputation': { deciders: [reputation, placement], moved: true },
  'moved-none': { deciders: [placement], moved: true },
};

interface Outage {
  server: number;
  fromMs: number;
  toMs: number;
}

/** Faults that overlap on one server make one outage. */
function readOutages(folder: string): Outage[] {
  const servers = new Map();
  const outages = [];
  for (const { node_id, event_time, event_type } of JSON.parse(
    readFileSync(join(folder, 'faults/fault_trace.json'), 'utf8'),
  )) {
    if (!servers.has(node_id)) servers.set(node_id, { server: servers.size, faults: 0 });
    const state = servers.get(node_id);
    const atMs = Math.round(event_time * DAY_MS);
    if (event_type === 'fault_start' && state.faults++ === 0) state.fromMs = atMs;
    if (event_type === 'fault_end' && --state.faults === 0) {
      outages.push({ server: state.server, fromMs: state.fromMs, toMs: atMs });
    }
  }
  return outages.sort((a, b) => a.fromMs - b.fromMs);
}

/** Gives each outage to a random server that is up when it begins. */
function moveOutages(outages: Outage[], random: Random): Outage[] {
  const upFromMs = times(SERVERS, () => -1);
  return outages.map((outage) => {
    const server = random.pick([...upFromMs.keys()].filter((each) => upFromMs[each] < outage.fromMs));
    upFromMs[server] = outage.toMs;
    return { ...outage, server };
  });
}

function interruptedJobs(recorded: Outage[], { deciders, moved }, percent: number, seed: number): number {
  const random = seeded(seed);
  const outages = moved ? moveOutages(recorded, random) : recorded;
  const endMs = Math.max(...outages.map(({ toMs }) => toMs));
  // Placement breaks ties by name, and the order of the trace must not show through.
  const names = random.shuffle(times(SERVERS, (index) => `n${index}`));
  const telemetry = (node: string) => nodeReported(node, { cpu: '1' });
  const wholeNode = jobSubmitted('job', { resources: { cpu: 1 } }).data;
  const runs = new Map();
  const down = new Set<string>();
  let submitted = 0;
  let interrupted = 0;

  const submit = () => {
    const name = `job${submitted++}`;
    log.append({ type: 'berth.job.submitted', data: { ...wholeNode, id: name, name } });
  };
  const start = (run) => {
    // Exponential lengths have no memory, so a job that resumes draws again.
    const durationMs = Math.round(-Math.log(1 - random.next()) * DAY_MS);
    runs.set(run.node, run);
    log.after(durationMs, () => {
      if (runs.get(run.node) !== run) return;
      runs.delete(run.node);
      log.append(runFinished(run, { durationMs }));
    });
  };
  const log = new InProcess(deciders, ({ type, data }) => {
    if (type === 'berth.run.assigned') start(data);
    if (type === 'berth.job.finished') submit();
  });

  const strike = (node: string, forMs: number) => {
    const run = runs.get(node);
    if (run) interrupted += 1;
    runs.delete(node);
    down.add(node);
    log.append({ type: 'berth.node.silent', data: { node, silentMs: defaultPolicy.liveness.lostAfterMs } });
    log.after(forMs, () => {
      down.delete(node);
      log.append(telemetry(node));
      if (run) log.append(runFinished(run, { result: 'lost' }));
    });
  };
  const report = () => {
    for (const node of names.filter((name) => !down.has(name))) log.append(telemetry(node));
    log.after(TELEMETRY_EVERY_DAYS * DAY_MS, report);
  };

  // Nodes do not report starts, which would only make the replay longer.
  log.append(policyApplied({ liveness: { startWithin: '1000d' } }));
  report();
  times(Math.round((SERVERS * percent) / 100), submit);
  for (const { server, fromMs, toMs } of outages) log.after(fromMs, () => strike(names[server], toMs - fromMs));
  log.runFor(endMs);
  return interrupted;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '20' },
    'first-seed': { type: 'string', default: '1' },
    utilisation: { type: 'string', multiple: true, default: ['70', '85'] },
    case: { type: 'string', multiple: true, default: Object.keys(cases) },
  },
});
if (positionals.length !== 1 || !values.case.every((name) => Object.hasOwn(cases, name))) {
  console.error(
    `Give the folder that holds faults/fault_trace.json. A --case is one of: ${Object.keys(cases).join(', ')}.`,
  );
  process.exit(2);
}

const outages = readOutages(positionals[0]);
console.log(
  `${outages.length} outages on ${SERVERS} servers. Interrupted jobs, mean and standard error of ${values.runs} runs:`,
);
for (const name of values.case) {
  for (const percent of values.utilisation.map(Number)) {
    const counts = times(Number(values.runs), (run) => {
      const seed = Number(values['first-seed']) + run;
      const count = interruptedJobs(outages, cases[name], percent, seed);
      console.error(`  ${name} ${percent}%, seed ${seed}: ${count}`);
      return count;
    });
    const mean = counts.reduce((sum, count) => sum + count) / counts.length;
    const variance = counts.reduce((sum, count) => sum + (count - mean) ** 2, 0) / (counts.length - 1 || 1);
    console.log(
      `${name.padEnd(17)} ${percent}%  ${mean.toFixed(1)} ± ${Math.sqrt(variance / counts.length).toFixed(1)}`,
    );
  }
}
