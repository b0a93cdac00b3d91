import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';

let cluster: Cluster;
beforeAll(async () => void (cluster = await Cluster.start()));
afterAll(() => cluster.stop());

const berth = (line, input = undefined) => cluster.berth(line.split(' '), { input });
const statuses = async () => (await cluster.api.list('jobs')).map(({ name, status }) => `${name} ${status}`).sort();

it('runs a pipeline whose file lists its steps in any order, and more work after it by id', async () => {
  const file = `
{kind: job, name: report, command: ['true'], after: [fetch, {job: check, when: failed}]}
---
{kind: job, name: publish, command: ['true'], after: check}
---
{kind: job, name: check, command: ['false'], after: [fetch]}
---
{kind: job, name: fetch, command: ['true']}`;
  expect((await berth('apply --dry-run -f -', file)).stdout).toMatch(
    /wait +publish .*once job check-\w+ has succeeded/,
  );
  const { items } = JSON.parse((await berth('apply --json -f -', file)).stdout);
  await expect.poll(statuses).toEqual(['check failed', 'fetch succeeded', 'publish cancelled', 'report succeeded']);

  expect((await berth(`run --wait --after ${items[0].id} -- echo done`)).stdout).toBe('done\n');
  expect((await berth('run --wait --after report -- true')).code).toBe(0);
  const { code, stderr } = await berth('run --after nothing -- true');
  expect([code, stderr]).toEqual([2, expect.stringContaining('`berth get jobs` lists them')]);
});

it('launches a schedule’s jobs for its team until it is deleted, and decides the same again', async () => {
  await berth('apply -f -', "kind: schedule\nname: tick\nteam: bio\ncron: '* * * * * *'\njob: {command: ['true']}\n");
  const ticks = () => cluster.api.list('jobs', { workload: 'tick', team: 'bio', status: 'succeeded' });
  await expect.poll(async () => (await ticks()).length).toBeGreaterThan(1);
  expect((await berth('get schedules')).stdout).toMatch(/^tick +bio +admin +(\* ){6} *UTC +skip +20\d\d-/m);
  await berth('delete schedule tick');
  expect(await cluster.api.list('schedules')).toEqual([]);
  expect((await berth('replay verify --strict')).code).toBe(0);
});

it('holds a sweep, cancels one task, retries the failed one, and goes on task by task', async () => {
  const { api } = cluster;
  const statusOf = async (id) => (await api.call('job', { params: { id: String(id) } })).status;
  const script = 'echo $BERTH_JOB_NUMBER $BERTH_INDEX/$BERTH_TASKS; [ $BERTH_INDEX != 5 ] || ! mkdir failed-once';
  const sweep = {
    kind: 'job',
    name: 'sweep',
    indexes: '2,5,7-8',
    command: ['sh', '-c', script],
    workdir: cluster.folder,
  };
  const [{ id, number }] = (await api.apply([{ ...sweep, hold: true, annotations: { rule: 'align' } }])).items;
  expect((await berth(`explain ${number}`)).stdout).toContain('It is held by admin.');
  expect((await berth(`requeue ${number} --indexes 2`)).stdout).toBe(`running tasks 2 of job ${id} requeued\n`);
  expect((await berth(`requeue ${number} --indexes 3`)).stderr).toMatch(/^--indexes: job \S+ has no such task/);
  await berth(`delete job ${number} --indexes 7`);
  expect((await berth(`release ${number}`)).stdout).toBe(`job ${id} released\n`);
  await expect.poll(() => statusOf(number)).toBe('failed');

  expect(await api.tasks(number)).toMatchObject({
    items: [
      { index: 2, status: 'succeeded' },
      { index: 5, status: 'failed', run: { exitCode: 1 } },
      { index: 8, status: 'succeeded' },
    ],
    unstarted: [{ indexes: '7', status: 'cancelled', cancelledBy: 'admin' }],
  });
  const page = await api.call('tasks', { params: { id }, query: { indexes: '3-100', limit: 1 } });
  expect([page.items.map(({ index }) => index), page.next]).toEqual([[5], '8']);
  const listed = async (filters) => (await api.list('jobs', { annotation: 'rule=align', ...filters })).length;
  const [past, future] = ['2000-01-01T00:00:00Z', '2999-01-01T00:00:00Z'];
  expect([
    await listed({ since: past, until: future }),
    await listed({ since: future }),
    await listed({ until: past }),
  ]).toEqual([1, 0, 0]);
  expect((await berth(`hold ${id}`)).stderr).toContain('has already ended');

  const again = await api.retry(id);
  await api.apply([{ ...sweep, name: 'paired', after: [{ job: id, when: 'each' }] }]);
  expect((await cluster.events({ type: 'job.submitted', workload: 'paired' }))[0].data).toMatchObject({
    after: [{ result: 'failed', succeeded: '2,8' }],
  });
  await expect.poll(() => statusOf(again.number)).toBe('succeeded');
  const [run] = await api.list('runs', { job: String(again.number) });
  expect((await berth(`logs ${run.id}`)).stdout).toBe(`${again.number} 5/4\n`);
});

it('requeues a task that asks for it as its time runs out', async () => {
  const ask = `fetch(process.env.BERTH_API + '/v1/jobs/' + process.env.BERTH_JOB_NUMBER + '/requeue', {
    method: 'POST', headers: { authorization: 'Bearer ' + process.env.BERTH_TOKEN } }).then(() => process.exit(1))`;
  const program = `if (process.env.BERTH_ATTEMPT === '1') { process.on('SIGTERM', () => ${ask}); setInterval(() => {}, 1000); }`;
  const job = { kind: 'job', name: 'resume', command: [process.execPath, '-e', program], token: true, timeout: '3s' };
  const [{ id }] = (await cluster.api.apply([job])).items;
  await expect
    .poll(async () =>
      (await cluster.api.list('runs', { job: id })).map(({ attempt, status }) => `${attempt} ${status}`),
    )
    .toEqual(['1 timedOut', '2 succeeded']);
});
