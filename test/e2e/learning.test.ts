import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';

let cluster: Cluster;

beforeAll(async () => {
  cluster = await Cluster.start({ agent: false });
  await Promise.all(
    ['a-flaky', 'b-sound'].map((node) => cluster.startAgent(node, { args: ['--label', `name=${node}`] })),
  );
});
afterAll(() => cluster.stop());

async function runJob(document: object) {
  const {
    items: [{ id }],
  } = await cluster.api.apply([{ kind: 'job', ...document }]);
  await expect
    .poll(async () => (await cluster.api.call('job', { params: { id } })).finishedAt, { timeout: 90_000 })
    .toBeDefined();
  return cluster.api.list('runs', { job: id });
}

it('lowers the score of a node where sound work fails, and sends later work to the other', async () => {
  // Each node's copy of this file stands for something that is broken on one of them.
  const runs = [];
  for (const [node, exit] of [
    ['b-sound', 0],
    ['a-flaky', 1],
  ]) {
    await writeFile(join(cluster.folder, 'build.env'), `EXIT=${exit}\n`);
    runs.push(
      ...(await runJob({
        name: 'build',
        command: ['sh', '-c', 'exit $EXIT'],
        envFile: join(cluster.folder, 'build.env'),
        nodeLabels: { name: node },
      })),
    );
  }
  expect(runs.map(({ status }) => status)).toEqual(['succeeded', 'failed']);
  await expect
    .poll(async () => (await cluster.events({ type: 'berth.reputation.changed', node: 'a-flaky' })).at(-1)?.data.score)
    .toBeLessThan(0);

  // The flaky node's id would win a tie.
  expect((await runJob({ name: 'unrelated', tasks: 3, command: ['true'] })).map(({ node }) => node)).toEqual(
    Array(3).fill('b-sound'),
  );
});

it('kills runs that outgrow their cap, raises their profile, and resizes the service under it', async () => {
  await cluster.api.apply([
    { kind: 'profile', name: 'small', memory: '24Mi', cpu: '100m', sizing: { mode: 'auto' } },
    { kind: 'service', name: 'idle', profile: 'small', command: ['sleep', '600'] },
  ]);
  await expect.poll(async () => (await cluster.api.list('services'))[0].status).toBe('running');

  const runs = await runJob({
    name: 'greedy',
    tasks: 10,
    profile: 'small',
    command: ['sh', '-c', 'x=$(head -c 40000000 /dev/zero | tr "\\0" x); sleep 600'],
  });
  expect(runs).toMatchObject(Array(10).fill({ status: 'failed', oom: { killed: true, ownLimit: true } }));

  await expect.poll(() => cluster.events({ type: 'berth.profile.resized' })).toHaveLength(1);
  const [
    {
      data: { to },
    },
  ] = await cluster.events({ type: 'berth.profile.resized' });
  expect(to.memoryBytes).toBe(1280 * 2 ** 20);
  await expect
    .poll(() => cluster.api.list('runs', { workload: 'idle' }))
    .toMatchObject([{ status: 'running', limits: { memoryBytes: to.memoryBytes } }]);
  expect(await cluster.events({ type: 'berth.run.resized' })).toHaveLength(1);
});
