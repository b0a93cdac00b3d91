import { spawn } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { GiB, isDecision } from '@berth/contracts';
import { agentDirectory } from '@berth/launcher/connection';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { Cluster } from '../support/cluster';

let cluster: Cluster;

beforeAll(async () => {
  cluster = await Cluster.start({ agent: false });
});
afterAll(() => cluster?.stop());

function startExample(name: string, args: string[], env = {}) {
  const script = fileURLToPath(new URL(`../../examples/${name}.mjs`, import.meta.url));
  const child = spawn(process.execPath, [script, ...args], { env });
  onTestFinished(() => void child.kill());
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (text) => (output[stream] += text));
  return output;
}

const runsOf = (workload: string) => cluster.api.list('runs', { workload });
const statuses = async (workload: string) => (await runsOf(workload)).map(({ status }) => status);

it('gives the minimal agent its assigns and unassigns, and the subscriber every decision', async () => {
  const subscriber = startExample('subscriber', [], { BERTH_NATS_URL: cluster.connection.nats });
  await expect.poll(() => subscriber.stderr).toContain('Listening');
  const agent = startExample('minimal-agent', [(await cluster.joinFile('tiny')).nats, 'tiny']);

  await cluster.api.apply([
    { kind: 'service', name: 'web', command: ['serve'] },
    { kind: 'job', name: 'build', command: ['make'] },
  ]);
  await expect.poll(() => statuses('build')).toEqual(['succeeded']);
  await expect.poll(() => statuses('web')).toEqual(['running']);
  await cluster.berth(['delete', 'service', 'web']);
  await expect.poll(() => statuses('web')).toEqual(['cancelled']);
  const [{ id }] = await runsOf('web');
  expect(agent.stdout).toContain(`berth.run.assigned ${id}\n`);
  expect(agent.stdout).toContain(`berth.run.unassigned ${id}\n`);

  const decisions = (await cluster.events()).filter(isDecision);
  expect(decisions.length).toBeGreaterThanOrEqual(4);
  const lines = decisions.map(
    ({ position, type, data }) => `${position} ${type} ${JSON.stringify(data.reason.message)}`,
  );
  await expect.poll(() => subscriber.stdout.split('\n')).toEqual(expect.arrayContaining(lines));
  expect(agent.stderr + subscriber.stderr).toMatch(/^Listening on \S+\n$/);
});

it('starts a run once, though its agent is cloned, killed and started again', async () => {
  const args = ['--label', 'role=real,zone=a=b', '--cpu', '1500m', '--memory', '1Gi', '--runtimes', 'process'];
  const agent = await cluster.startAgent('twin', { args });
  expect((await cluster.events({ type: 'berth.node.telemetry', node: 'twin' }))[0].data).toMatchObject({
    capacity: { cpuMillis: 1500, memoryBytes: GiB },
    labels: { role: 'real', zone: 'a=b' },
    runtimes: ['process'],
  });
  const command = ['sh', '-c', 'echo started >> starts; until [ -e go ]; do sleep 0.05; done; echo done; exit 7'];
  await cluster.api.apply([
    { kind: 'job', name: 'once', command, workdir: cluster.folder, nodeLabels: { role: 'real' } },
  ]);
  await expect.poll(() => statuses('once')).toEqual(['running']);

  cpSync(agentDirectory(cluster.directory, 'twin'), join(cluster.folder, 'clone'), { recursive: true });
  const clone = await cluster.berth(['agent', '--join', 'twin.json', '--state-dir', 'clone']);
  expect(clone).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another agent is already running as node twin'),
  });
  expect(await statuses('once')).toEqual(['running']);

  await agent.stop('SIGKILL');
  writeFileSync(join(cluster.folder, 'go'), '');
  await cluster.startAgent('twin', { args });
  await expect.poll(() => runsOf('once')).toMatchObject([{ status: 'failed', exitCode: 7 }]);
  expect((await cluster.berth(['logs', (await runsOf('once'))[0].id])).stdout).toBe('done\n');
  expect(readFileSync(join(cluster.folder, 'starts'), 'utf8')).toBe('started\n');
});

it('ends an agent whose credential is revoked, and says so', async () => {
  const agent = await cluster.startAgent('retired');
  await cluster.berth(['token', 'node', 'retired', '--revoke']);
  const refusal = { code: 3, stderr: expect.stringContaining('does not accept the credential of node retired') };
  expect(await agent.finished).toMatchObject(refusal);
  expect(await cluster.berth(['agent', '--join', 'retired.json'])).toMatchObject(refusal);
});

it.each([
  [['--memory', '512'], '--memory: is only 512 bytes'],
  [['--label', 'ssd'], '--label: must be KEY=VALUE, not "ssd"'],
  [['--runtimes', 'process,vm'], '--runtimes: must be one of process, container, wasm, not "vm"'],
  [['--grace', '10'], '--grace: must be a duration'],
])('refuses berth agent %j, naming the flag', async (args, problem) => {
  const result = await cluster.berth(['agent', '--join', 'any.json', ...args]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) });
});
