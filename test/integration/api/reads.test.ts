import { setTimeout as sleep } from 'node:timers/promises';
import { connectBus } from '@berth/bus';
import { subjects } from '@berth/contracts';
import { readCheckpoint } from '@berth/event-log';
import { describe, expect, it, onTestFinished } from 'vitest';
import { job, service, useApi } from './fixture';

const api = useApi();

const ids = (items) => items.map(({ id }) => id);
const run = (id, node, rest = {}) => ({ id, node, workload: 'build', status: 'running', ...rest });

describe('lists', () => {
  it('pages through items that one event made, each exactly once, oldest first', async () => {
    await api.project('runs', [run('z', 'n1')]);
    await api.project('runs', [run('a', 'n1'), run('b & c/é', 'n1'), run('d', 'n1'), run('e', 'n1')]);
    const pages = [];
    for await (const { items } of api.client.pages('runs', { limit: 2 })) pages.push(ids(items));
    expect(pages).toEqual([['z', 'a'], ['b & c/é', 'd'], ['e']]);
    expect(await api.client.call('run', { params: { id: 'b & c/é' } })).toEqual(run('b & c/é', 'n1'));
  });

  it('filters by status, node, workload and job', async () => {
    await api.project('runs', [
      run('a', 'n1', { job: 'build-1', status: 'failed' }),
      run('b', 'n2', { job: 'build-2', status: 'timedOut' }),
      run('c', 'n2', { workload: 'web' }),
    ]);
    const listed = async (query) => ids((await api.http(`GET /v1/runs?${query}`)).body.items);
    expect(await listed('status=failed,timedout')).toEqual(['a', 'b']);
    expect(await listed('status=failed&status=running')).toEqual(['a', 'c']);
    expect(await listed('node=n2&workload=build')).toEqual(['b']);
    expect(await listed('job=build-1')).toEqual(['a']);
  });

  it("picks the runs of some of a job's tasks, with their retries", async () => {
    const indexes = [0, 31, 32, 33, 999_999, 32];
    const runs = indexes.map((index, serial) => run(`r${serial}`, 'n1', { job: 'build-1', index }));
    await api.project('runs', [...runs, run('other', 'n1', { job: 'build-2', index: 32 })]);
    const ask = async (query) => (await api.http(`GET /v1/runs?${query}`)).body;
    expect(ids((await ask('job=build-1&indexes=31-32,999999')).items)).toEqual(['r1', 'r2', 'r4', 'r5']);
    expect((await ask('indexes=1')).detail).toBe('indexes: needs job, and cannot go with at');
    expect((await ask('job=build-1&indexes=0-1000')).detail).toBe('indexes: may name 1000 tasks at most');
  });

  it.each(['policy', 'node-groups', 'webhooks', 'tokens'])('refuses a parameter for /v1/%s', async (list) => {
    expect((await api.http(`GET /v1/${list}?at=1`)).body.detail).toBe('at: is not taken by this route');
  });

  it('tells apart the runs of two nodes that share an id', async () => {
    await api.project('runs', [run('7', 'n2')]);
    await api.project('runs', [run('7', 'n1')]);
    expect((await api.http('GET /v1/runs/7')).body.node).toBe('n2');
    expect((await api.http('GET /v1/runs/7?node=n1')).body.node).toBe('n1');
  });

  it('gives each node its reputation', async () => {
    const reputation = { id: 'n1', status: 'trusted', score: 0.9 };
    const nodes = ['n1', 'n2'].map((id) => ({ id, status: 'ready', overrides: [] }));
    await api.project('nodes', nodes);
    await api.project('reputations', [reputation]);
    expect(await api.client.list('nodes')).toEqual([{ ...nodes[0], reputation }, nodes[1]]);
    expect((await api.http('GET /v1/nodes/n1')).body).toEqual({ ...nodes[0], reputation });
  });

  it('waits for a live service, so that people read their own writes', async () => {
    await api.lead('placement');
    await api.client.apply([service()]);
    const listing = api.client.list('services');
    await sleep(100);
    await api.project('services', [{ id: 'web', status: 'starting' }]);
    expect(ids(await listing)).toEqual(['web']);
  });

  it.each(['down', 'stuck'])('answers while a service is %s, and shows that it is behind', async (state) => {
    if (state === 'stuck') await api.lead('placement');
    await api.project('services', [{ id: 'old', status: 'running' }]);
    const { position: head } = await api.client.apply([service()]);
    const position = await readCheckpoint(api.database, 'placement');
    expect((await api.http('GET /v1/services')).body).toMatchObject({ items: [{ id: 'old' }], position, head });
  });

  it('calls an item unknown only when its service has caught up', async () => {
    expect((await api.http('GET /v1/runs/build-1')).status).toBe(503);
    await api.project('runs', []);
    expect((await api.http('GET /v1/runs/build-1')).status).toBe(404);
  });
});

describe('events', () => {
  const suspected = {
    type: 'berth.node.suspected',
    source: 'berth/placement',
    data: { node: 'n1', reason: { code: 'silent', message: 'n1 is silent' } },
  };
  const positions = async (query) =>
    (await api.http(`GET /v1/events?${query}`)).body.items.map(({ position }) => Number(position));

  it('gives CloudEvents, in pages that follow one another', async () => {
    await api.client.apply([service(), job()]);
    const first = (await api.http('GET /v1/events?limit=2')).body;
    expect(first).toMatchObject({ next: '3', position: 2, head: 3 });
    expect(first.items[1]).toMatchObject({ specversion: '1.0', source: 'berth/api', position: '2', actor: 'admin' });
    expect((await api.http('GET /v1/events?limit=2&from=3')).body).toEqual({
      items: [expect.objectContaining({ type: 'berth.job.submitted' })],
      position: 3,
      head: 3,
    });
  });

  it('filters, and moves past what it skipped', async () => {
    await api.log.append([suspected]);
    await api.client.apply([service(), job()]);
    expect(await positions('type=job.submitted,berth.service.applied')).toEqual([3, 4]);
    expect(await positions('workload=web')).toEqual([3]);
    expect(await positions('node=n1')).toEqual([2]);
    expect(await positions('decisions=true&type=job.submitted')).toEqual([]);
    expect(await positions('since=2999-01-01T00:00:00Z')).toEqual([]);
    expect(await positions('until=2001-01-01T00:00:00Z')).toEqual([]);
    expect(await positions('since=2001-01-01T00:00:00Z&until=2999-01-01T00:00:00Z')).toEqual([1, 2, 3, 4]);
    expect((await api.http('GET /v1/events?decisions=true')).body).toMatchObject({
      items: [{ position: '2' }],
      position: 4,
    });
  });

  it('fills a filtered page from a long stretch of the log', async () => {
    const heard = Array(6000).fill({ type: 'berth.node.heard', source: 'berth/liveness', data: { node: 'n1' } });
    await api.log.append([suspected, ...heard, suspected, suspected]);
    expect((await api.http('GET /v1/events?decisions=true&limit=2')).body).toMatchObject({
      items: [{ position: '2' }, { position: '6003' }],
      next: '6004',
    });
  });

  it('holds a poll until an event passes its filter', async () => {
    const polling = positions('decisions=true&wait=1m');
    await api.client.apply([job()]);
    await sleep(100);
    await api.log.append([suspected]);
    expect(await polling).toEqual([3]);
    expect((await api.http('GET /v1/events?from=4&wait=50ms')).body).toEqual({ items: [], position: 3, head: 3 });
  });

  it('is followed across a restart of the API, with nothing missed or repeated', async () => {
    const patient = api.client.with({ patienceMs: 30_000 });
    const seen = [];
    const following = (async () => {
      for await (const events of patient.follow({ type: 'job.submitted' })) {
        if (seen.push(...events.map(({ data }) => data.name)) === 2) return;
      }
    })();
    await api.client.apply([job('before')]);
    await expect.poll(() => seen).toEqual(['before']);
    await api.restart();
    await api.client.apply([service(), job('after')]);
    await following;
    expect(seen).toEqual(['before', 'after']);
  });
});

it("fetches a run's output from its node, and says when it cannot", async () => {
  await api.project('runs', [run('kept', 'n1'), run('dropped', 'n1'), run('away', 'n2')]);
  const node = await connectBus(api.natsUrl);
  onTestFinished(() => node.close());
  const piece = { offset: 5, base64: btoa('hi'), next: 7, ended: true };
  const asked = [];
  node.subscribe(subjects.readOutput('n1'), {
    callback(_, message) {
      asked.push(message.json());
      message.respond(JSON.stringify(message.json().runId === 'kept' ? piece : { error: 'unknownRun' }));
    },
  });
  await node.flush();
  const head = await api.log.head();

  expect((await api.http('GET /v1/runs/kept/output?stream=stderr&offset=5')).body).toEqual(piece);
  expect(asked).toEqual([{ runId: 'kept', stream: 'stderr', offset: 5 }]);
  expect((await api.http('GET /v1/runs/dropped/output')).body).toMatchObject({ status: 404, code: 'noOutput' });
  expect((await api.http('GET /v1/runs/away/output')).body).toMatchObject({ status: 502, code: 'nodeUnreachable' });
  expect((await api.http('GET /v1/runs/never/output')).body).toMatchObject({ status: 404, code: 'notFound' });
  expect(await api.log.head()).toEqual(head);
});
