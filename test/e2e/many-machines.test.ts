import { spawn, spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { LOOPBACK, makeKeyPair } from '@berth/launcher';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { Cluster } from '../support/cluster';
import { LocalNetwork, whyNoNamespace } from '../support/local-network';
import { freePort } from '../support/ports';

const obstacle = whyNoNamespace();
const network = new LocalNetwork(1);
const [far] = network.machines;
let cluster: Cluster;

beforeAll(async () => {
  if (obstacle) return;
  network.create();
  cluster = await Cluster.start({ args: ['--listen', network.hostAddress] });
  // It has its join file and nothing else of the cluster's.
  await cluster.startAgent('far', { under: far.enter, args: ['--label', 'at=far', '--state-dir', 'far-state'] });
});

beforeEach(({ skip }) => skip(obstacle !== undefined, obstacle));

afterAll(async () => {
  await cluster?.stop();
  network.remove();
});

const nodeStatus = async (id) => (await cluster.api.call('node', { params: { id } })).status;
const runningOn = async () =>
  (await cluster.api.list('runs', { workload: 'web', status: ['running'] })).map(({ node }) => node);

/** The network namespace of each replica that is alive, whatever Berth believes. */
const replicaNamespaces = () =>
  readdirSync(cluster.folder)
    .filter((name) => name.startsWith('pid-'))
    .map((name) => `/proc/${name.slice('pid-'.length)}/ns/net`)
    .filter((link) => existsSync(link))
    .map((link) => (readlinkSync(link) === readlinkSync('/proc/self/ns/net') ? 'here' : 'far'))
    .sort();

it('runs work on an agent that joined over TLS, and brings its output back', async () => {
  const command = ['readlink', '/proc/self/ns/net'];
  const { items } = await cluster.api.apply([{ kind: 'job', name: 'where', command, nodeLabels: { at: 'far' } }]);
  await expect.poll(() => cluster.api.list('runs', { job: items[0].id })).toMatchObject([{ status: 'succeeded' }]);
  const [run] = await cluster.api.list('runs', { job: items[0].id });
  const token = (await cluster.berth(['token', 'reader', 'far'])).stdout;
  const ca = join(cluster.directory, 'tls', 'authority.pem');

  const env = { BERTH_DATA: 'nowhere', BERTH_API: cluster.connection.api, BERTH_TOKEN: token, BERTH_CA: ca };
  const { stdout } = await cluster.berth(['logs', run.id], { under: far.enter, env });
  const untrusting = await cluster.berth(['get', 'nodes'], { env: { ...env, BERTH_CA: '' } });

  expect(untrusting).toMatchObject({ code: 3, stderr: expect.stringContaining('BERTH_CA') });
  expect(stdout).toMatch(/^net:\[\d+\]\n$/);
  expect(stdout.trim()).not.toBe(readlinkSync('/proc/self/ns/net'));
  expect(JSON.parse(readFileSync(join(cluster.folder, 'far.json'), 'utf8'))).toEqual({
    version: 1,
    node: 'far',
    nats: expect.stringMatching(`^tls://node-far:\\w+@${network.hostAddress}:\\d+$`),
    ca: readFileSync(ca, 'utf8'),
  });
});

it('gives its own agent the address at which others reach it', async () => {
  const here = (await cluster.api.list('nodes')).find(({ id }) => id !== 'far');

  expect(here.address).toBe(network.hostAddress);
});

it('answers nothing in plain text, and keeps PostgreSQL on loopback', async () => {
  const { api, nats, database } = cluster.connection;
  const firstOf = (url) =>
    new Promise((resolve) => {
      const socket = createConnection(Number(new URL(url).port), network.hostAddress);
      socket.on('error', ({ code }) => resolve(code)).once('data', (data) => resolve(String(data)) ?? socket.destroy());
    });

  await expect(fetch(`${api.replace('https:', 'http:')}/healthz`)).rejects.toThrow();
  expect(await firstOf(nats)).toContain('"tls_required":true');
  expect(await firstOf(database)).toBe('ECONNREFUSED');
});

it('shows its metrics to a reader, and to nobody without a token', async () => {
  const { api, ca } = cluster.connection;
  const statusWith = (headers) =>
    new Promise((resolve) => get(`${api}/metrics`, { ca, headers }, (answer) => resolve(answer.resume().statusCode)));
  const { token } = await cluster.api.call('issueToken', { params: { role: 'reader', name: 'prometheus' } });

  expect([await statusWith({}), await statusWith({ authorization: `Bearer ${token}` })]).toEqual([401, 200]);
});

it('is scraped by Prometheus with the settings in the manual', async ({ skip }) => {
  skip(spawnSync('prometheus', ['--version']).error !== undefined, 'prometheus is not in PATH');
  const folder = join(cluster.folder, 'prometheus');
  const [, settings] = /```yaml\n([^`]+)```/.exec(readFileSync('docs/monitoring.md', 'utf8'));
  const here = settings
    .replaceAll('/etc/prometheus', folder)
    .replace('berth.example.com:7070', new URL(cluster.connection.api).host);
  mkdirSync(folder);
  writeFileSync(join(folder, 'prometheus.yml'), `global: { scrape_interval: 5s }\n${here}`);
  writeFileSync(join(folder, 'berth.token'), (await cluster.berth(['token', 'reader', 'prometheus'])).stdout);
  copyFileSync(join(cluster.directory, 'tls', 'authority.pem'), join(folder, 'authority.pem'));
  copyFileSync('infra/alerts.yml', join(folder, 'berth-alerts.yml'));

  const address = `${LOOPBACK}:${await freePort()}`;
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const prometheus = spawn('prometheus', flags, { cwd: folder, stdio: 'ignore' });
  onTestFinished(() => void prometheus.kill('SIGKILL'));
  const ask = async (path) => (await (await fetch(`http://${address}/api/v1/${path}`)).json()).data;

  await expect
    .poll(() => ask('query?query=berth_nodes{status="ready"}'), { timeout: 60_000 })
    .toMatchObject({ result: [{ metric: { job: 'berth' }, value: [expect.anything(), '2'] }] });
  expect(JSON.stringify(await ask('rules'))).toContain('BerthApiDown');
});

it('is not trusted without its authority, nor with another', async () => {
  const { caFile } = await makeKeyPair(join(cluster.folder, 'stranger'), [network.hostAddress]);
  const joinFile = { ...(await cluster.joinFile('wary')), ca: readFileSync(caFile, 'utf8') };
  writeFileSync(join(cluster.folder, 'wary.json'), JSON.stringify(joinFile));
  const { api, token } = cluster.connection;

  const agent = cluster.spawn(['agent', '--join', 'wary.json']);
  const list = await cluster.berth(['get', 'nodes'], { env: { BERTH_API: api, BERTH_TOKEN: token } });

  expect(list).toMatchObject({ code: 3, stderr: expect.stringContaining('certificate') });
  await expect.poll(() => agent.output.stderr).toContain('certificate');
  await agent.stop();
});

it('replaces the runs of a partitioned node, and stops the strays when it returns', async () => {
  const { id: here } = (await cluster.api.list('nodes')).find(({ id }) => id !== 'far');
  await cluster.api.call('cordon', { params: { id: here } });
  await cluster.api.apply([
    {
      kind: 'service',
      name: 'web',
      replicas: 2,
      command: ['sh', '-c', 'touch pid-$$; exec sleep 600'],
      workdir: cluster.folder,
      resources: { cpu: '100m', memory: '64Mi' },
    },
  ]);
  await expect.poll(runningOn).toEqual(['far', 'far']);
  await cluster.api.call('uncordon', { params: { id: here } });
  await cluster.api.apply([{ kind: 'policy', liveness: { suspectAfter: '8s', lostAfter: '10s' } }]);

  network.partition();

  await expect.poll(() => nodeStatus('far'), { timeout: 60_000 }).toBe('lost');
  await cluster.api.apply([{ kind: 'policy', liveness: { suspectAfter: '15s', lostAfter: '45s' } }]);
  await expect.poll(replicaNamespaces).toEqual(['far', 'far', 'here', 'here']);

  network.heal();

  await expect.poll(replicaNamespaces, { timeout: 60_000 }).toEqual(['here', 'here']);
  await expect.poll(() => nodeStatus('far')).toBe('ready');
  await expect.poll(runningOn).toEqual([here, here]);
  expect(await cluster.events({ type: ['berth.run.assigned'], workload: 'web' })).toHaveLength(4);
});
