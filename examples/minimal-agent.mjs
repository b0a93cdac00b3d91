// The smallest agent: it takes work, pretends to run it, and reports. It needs only the `nats` package.
// Usage: node minimal-agent.mjs [nats://USER:PASSWORD@HOST:PORT] [NODE]
import { randomUUID } from 'node:crypto';
import { connect } from 'nats';

const [, , url = process.env.BERTH_NATS_URL, node = 'minimal'] = process.argv;
const { host, username, password } = new URL(url);
const [user, pass] = [username, password].map(decodeURIComponent);
const nats = await connect({ servers: host, user, pass, inboxPrefix: `berth.v1.inbox.${node}` });
const startTimes = new Map();

async function report(kind, type, data) {
  const event = { specversion: '1.0', id: randomUUID(), source: node, type, time: new Date(), data };
  await nats.jetstream().publish(`berth.v1.report.${node}.${kind}`, JSON.stringify(event));
}

const commands = nats.subscribe(`berth.v1.command.${node}.*`);
const offer = { capacity: { cpuMillis: 2000, memoryBytes: 2 ** 31 }, runtimes: ['process'] };
const beat = () => report('telemetry', 'berth.node.telemetry', offer).catch(console.error);
setInterval(beat, 5000);
await beat();

for await (const message of commands) {
  const { type, data: { runId, workload, job } = {} } = message.json();
  const assigned = type === 'berth.run.assigned';
  if (!assigned && type !== 'berth.run.unassigned') continue;
  console.log(type, runId);
  if (!startTimes.has(runId)) startTimes.set(runId, new Date());
  if (assigned) await report('started', 'berth.run.started', { runId });
  // A service's replica "runs" until it is unassigned, and a job's task succeeds at once.
  if (assigned && !job) continue;
  const times = { startedAt: startTimes.get(runId), finishedAt: new Date() };
  await report('outcome', 'berth.run.finished', {
    runId,
    workload,
    result: assigned ? 'succeeded' : 'cancelled',
    ...times,
  });
  startTimes.delete(runId);
}
