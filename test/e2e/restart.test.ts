import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';
import { isAlive, kill } from '../support/leftovers';
import { until } from '../support/program';

let cluster: Cluster;
let before;

/** Each run notes its start in a file, which is evidence that does not come from Berth. */
const noteStart = 'echo "$BERTH_RUN_ID" >> "$STARTS"';
const starts = () => readFileSync(join(cluster.folder, 'starts'), 'utf8').trim().split('\n');

function workload(kind, name, script, more = {}) {
  const env = { STARTS: join(cluster.folder, 'starts') };
  return { kind, name, command: ['sh', '-c', script], env, resources: { cpu: '10m', memory: '64Mi' }, ...more };
}

async function state() {
  const { pids, ...addresses } = cluster.connection;
  const runs = [
    ...(await cluster.api.list('runs', { workload: 'steady' })),
    ...(await cluster.api.list('runs', { workload: 'done' })),
  ];
  return { addresses, runs: runs.map(({ id, node, status, startedAt }) => ({ id, node, status, startedAt })) };
}

async function expectSameStateAndNewWorkToRun() {
  expect(await cluster.berth(['run', '--wait', '--cpu', '10m', '--', 'echo', 'hi'])).toMatchObject({
    code: 0,
    stdout: 'hi\n',
  });
  expect(await state()).toEqual(before);
  expect(starts().sort()).toEqual(before.runs.map(({ id }) => id).sort());
}

beforeAll(async () => {
  cluster = await Cluster.start();
  await cluster.api.apply([
    workload('service', 'steady', `${noteStart}; exec sleep 600`, { replicas: 2 }),
    workload('job', 'done', noteStart),
  ]);
  before = await until('the workloads', async () => {
    const now = await state();
    return now.runs.map(({ status }) => status).join() === 'running,running,succeeded' && now;
  });
});

afterAll(() => cluster?.stop());

it('refuses a second launcher, and leaves the first alone', async () => {
  const connection = cluster.connection;

  const second = await cluster.berth(['up', '--port', '0']);

  expect(second.code).toBe(2);
  expect(second.stderr).toContain(`already up in ${cluster.directory}, as process ${cluster.launcher.pid}`);
  expect(cluster.connection).toEqual(connection);
});

it('stops all but the runs on SIGINT, and comes back as it was', async () => {
  const pids = Object.values(cluster.connection.pids);

  const { code, stderr } = await cluster.launcher.stop('SIGINT');

  expect(code).toBe(0);
  expect(stderr).toContain('This leaves 2 runs going');
  expect(pids.filter(isAlive)).toEqual([]);
  expect(existsSync(join(cluster.directory, 'connection.json'))).toBe(false);
  await cluster.up();
  await expectSameStateAndNewWorkToRun();
});

it('comes back as it was after a SIGKILL of the launcher alone', async () => {
  const pids = Object.values(cluster.connection.pids);
  await cluster.launcher.stop('SIGKILL');

  await cluster.up();

  expect(pids.filter(isAlive)).toEqual([]);
  await expectSameStateAndNewWorkToRun();
});

it('comes back as it was after a SIGKILL of everything', async () => {
  [cluster.launcher.pid, ...Object.values(cluster.connection.pids)].forEach(kill);
  await cluster.launcher.finished;

  await cluster.up();

  await expectSameStateAndNewWorkToRun();
});

it.each([['postgres'], ['nats'], ['placement', 'reputation', 'sizing', 'api', 'agent']].map((names) => ({ names })))(
  'restarts $names after a SIGKILL, and no other part',
  async ({ names }) => {
    const old = cluster.connection.pids;

    for (const name of names) kill(old[name]);

    const replaced = () =>
      Object.keys(old).filter((name) => (cluster.connection.pids[name] ?? old[name]) !== old[name]);
    await expect.poll(replaced).toEqual(names);
    await expect.poll(() => cluster.api.list('nodes')).toHaveLength(1);
    await expectSameStateAndNewWorkToRun();
    expect(replaced()).toEqual(names);
  },
);
