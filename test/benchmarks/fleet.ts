// Alibaba's 1,523 nodes as simulated agents, and its 8,152 pods as services, through a live `berth up`.
// npm run bench -- fleet DATA [--gpus]
import { subjects } from '@berth/contracts';
import { alibabaNodes, alibabaPods, resourcesOf } from '../support/bench-data';
import { Cluster } from '../support/cluster';
import { Ledger } from '../support/ledger';
import { until } from '../support/program';
import { collect, report, reportJson } from '../support/simulated-nodes';

const withGpus = process.argv.includes('--gpus');
const nodes = alibabaNodes('all_node');
const pods = alibabaPods('default').map((pod) => (withGpus ? pod : { ...pod, gpus: 0 }));

const cluster = await Cluster.start({ agent: false });
try {
  const { api } = cluster;
  const bus = await cluster.connectNats();
  // These agents report once and never sync.
  const liveness = { suspectAfter: '10m', lostAfter: '20m' };
  await api.apply([{ kind: 'policy', liveness, placement: { strategy: withGpus ? 'pack' : 'spread' } }]);
  await Promise.all(
    nodes.map(({ id, capacity }) => report(bus, id, 'berth.node.telemetry', { capacity, runtimes: ['process'] })),
  );
  await until('every node', async () => (await api.list('nodes')).length === nodes.length);

  const [assigned, decided] = [new Set<string>(), new Set<string>()];
  let lastAssignMs = 0;
  await collect(bus, subjects.command('*', 'berth.run.assigned'), ({ data: { node, runId, workload } }) => {
    if (assigned.has(runId)) return;
    lastAssignMs = performance.now();
    assigned.add(runId);
    decided.add(workload);
    // The agents share Berth's processor, so they await no acknowledgement. That each start is logged is checked below.
    bus.publish(subjects.report(node, 'berth.run.started'), reportJson(node, 'berth.run.started', { runId }));
  });
  await collect(bus, subjects.decision('berth.workload.waiting'), ({ data }) => decided.add(data.workload));

  const documents = pods.map((pod) => ({
    kind: 'service',
    name: pod.name,
    command: ['true'],
    resources: resourcesOf(pod),
  }));
  const startMs = performance.now();
  await api.apply(documents);
  await until('a decision on every pod', () => decided.size === pods.length);
  await until('every start to be logged', async () => (await api.list('runs', { status: 'assigned' })).length === 0);

  const ledger = new Ledger();
  for (const event of await cluster.events()) ledger.record(event);
  const waiting = await api.list('services', { status: 'waiting' });
  if (assigned.size + waiting.filter(({ reason }) => reason).length !== pods.length)
    throw new Error('Some pod neither runs nor says why.');

  const seconds = (lastAssignMs - startMs) / 1000;
  console.log(`${nodes.length} nodes, ${pods.length} pods by CPU and memory${withGpus ? ' and GPUs' : ''}`);
  console.log(`${assigned.size} assigned, ${waiting.length} waiting with a reason, no node or device over-booked`);
  if (waiting[0]) console.log(`For one, ${waiting[0].id}: ${waiting[0].reason.message}`);
  console.log(
    `${seconds.toFixed(2)} s from the request to the last assign: ${Math.round(assigned.size / seconds)} placements a second`,
  );
} finally {
  await cluster.stop();
}
