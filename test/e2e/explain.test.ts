import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';
import { until } from '../support/program';
import { outcomeOf, report } from '../support/simulated-nodes';

let cluster: Cluster, bus;

const reportNode = (node, gibibytes) =>
  report(bus, node, 'berth.node.telemetry', {
    capacity: { cpuMillis: 4000, memoryBytes: gibibytes * 2 ** 30 },
    runtimes: ['process'],
  });
const service = (name, memory, replicas = 1) => ({
  kind: 'service',
  name,
  replicas,
  command: ['serve'],
  resources: { memory },
});

async function lines(...args: string[]) {
  const { code, stdout, stderr } = await cluster.berth(args);
  expect([code, stderr]).toEqual([0, '']);
  return stdout
    .replace(/\d{4}-[\d:.T-]+Z/g, 'TIME')
    .replace(/position \d+/, 'position P')
    .trimEnd()
    .split('\n');
}

beforeAll(async () => {
  cluster = await Cluster.start({ agent: false });
  bus = await cluster.connectNats();
  await cluster.api.apply([{ kind: 'policy', liveness: { suspectAfter: '1h', lostAfter: '2h' } }]);
  await Promise.all([reportNode('n1', 12), reportNode('n2', 6)]);
  await until('both nodes', async () => (await cluster.api.list('nodes')).length === 2);
  await cluster.api.apply([service('db', '8Gi'), service('cache', '8Gi')]);
  await until('a wait', async () => (await cluster.api.list('services', { status: 'waiting' })).length);
});
afterAll(() => cluster.stop());

it('says with figures why work waits, and why a run went where it did as things stood then', async () => {
  const waiting = [
    'Service cache, at position P (TIME):',
    'No node can take 100m CPU and 8Gi now (2 nodes: 2 short of memory).',
    '',
    '  refused    n1 has 4Gi free, 8Gi wanted',
    '  refused    n2 has 6Gi free, 8Gi wanted',
  ];
  expect(await lines('explain', 'cache')).toEqual(waiting);
  const then = (await cluster.events()).at(-1).position;

  await reportNode('n2', 64);
  await expect.poll(() => cluster.api.list('runs')).toHaveLength(2);
  const [{ id }] = await cluster.api.list('runs', { workload: 'db' });
  expect(await lines('explain', id)).toEqual([
    `Run ${id}, decided from position P (TIME):`,
    'Replica 0 goes to n1, which scores best with 15 (reputation 10, headroom 5). 1 node was refused: 1 short of memory.',
    '',
    '  chosen     n1 scores 15 (reputation 10, headroom 5)',
    '  refused    n2 has 6Gi free, 8Gi wanted',
  ]);
  expect((await lines('explain', 'db', '--node', 'n2')).slice(3)).toEqual(['  refused    n2 has 6Gi free, 8Gi wanted']);
  expect(await lines('explain', 'cache', '--at', then)).toEqual(waiting);
});

it("shows the parts of a node's score and the runs behind them", async () => {
  await report(bus, 'runner', 'berth.run.finished', outcomeOf({ runId: 'r1', workload: 'lint' }));
  await expect.poll(() => cluster.events({ type: 'reputation.changed' })).toHaveLength(1);
  const [summary, , , entry] = await lines('explain', 'runner');

  expect(summary).toBe(
    'Node runner is trusted, and scores 13 after 1 run: success 13, failure 0, thermalSpike 0, slowness 0, outages 0.',
  );
  expect(entry).toMatch(/^TIME +r1 +lint +succeeded/);
});

it('refuses a name that it does not know', async () => {
  expect(await cluster.berth(['explain', 'nothing'])).toMatchObject({
    code: 2,
    stderr: 'Berth has assigned no run "nothing", and no work of that name waits or has run.\n',
  });
});

it('shows what an apply would do, and logs nothing', async () => {
  const input = JSON.stringify([service('db', '8Gi', 0), service('vast', '1Ti')]);
  const { stdout } = await cluster.berth(['apply', '--dry-run', '-f', '-'], { input });

  expect(stdout.trimEnd().split('\n')).toEqual([
    'WOULD  WORKLOAD  INDEX  NODE  REASON',
    'stop   db        0      n1    The service was scaled down to 0.',
    expect.stringMatching(/^wait {3}vast {6}- {6}- {5}No node could hold 100m CPU and 1Ti, even when empty/),
  ]);
  expect(await cluster.events({ type: 'service.applied' })).toHaveLength(2);
});
