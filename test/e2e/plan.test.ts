import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';
import { spawnBerth } from '../support/program';

const TABLE = 'app,mem,cpu,count,affinity\napache,100,3,6,3\nnginx,100,3,6,3\n';

let folder: string;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'berth-plan-'));
  await writeFile(join(folder, 'apps.csv'), TABLE);
});
afterAll(() => rm(folder, { recursive: true }));

const plan = (args: string, input?: string) =>
  spawnBerth(['plan', ...args.split(' ')], { cwd: folder, input }).finished;

it('prints the example just as the manual shows it', async () => {
  const manual = await readFile(new URL('../../docs/planner.md', import.meta.url), 'utf8');
  const [, args, shown] = /^\$ berth plan (.*)\n([^`]*)```/m.exec(manual)!;
  const { stdout } = await spawnBerth(['plan', ...args.split(' ')], { cwd: join(import.meta.dirname, '../..') })
    .finished;
  expect(stdout).toBe(shown);
});

it('makes the same plan from a table as a spreadsheet saves it', async () => {
  const saved = '\uFEFFOur apps;;\r\n\r\nApp;Mem;CPU;Count;Affinity\r\nnginx;100;3;6;3\r\n;;;;\r\napache;100;3;6;3\r\n';
  const [clean, untidy] = await Promise.all([plan('-i apps.csv --json'), plan('- --json', saved)]);
  expect(JSON.parse(clean.stdout)).toMatchObject({ nodeCount: 3, lowerBound: 3, survives: true, totals: { pods: 12 } });
  expect(untidy).toEqual(clean);
});

it('exits 1 when a fixed count is too few, and lists each pod on request', async () => {
  const [no, yes] = await Promise.all([plan('apps.csv --nodes 2'), plan('apps.csv --nodes 3 -d')]);
  expect([no.code, yes.code]).toEqual([1, 0]);
  expect(yes.stdout.match(/ (apache|nginx)-\d /g)).toHaveLength(12);
});

it('keeps names as text in a spreadsheet and on the page', async () => {
  const table = 'app,mem,cpu,count,affinity\n=1+1,1,1,3,3\n"<script>""x",1,1,1,\n';
  const { stdout } = await plan('- --csv --html plan.html', table);
  expect(new Set(parse(stdout, { columns: true }).map(({ app }) => app))).toEqual(new Set(["'=1+1", '<script>"x']));
  const page = await readFile(join(folder, 'plan.html'), 'utf8');
  expect(page).toContain('1 × &#60;script&#62;&#34;x');
  expect(page).not.toContain('<script');
});

it('skips a definition that nests deeply, and plans for the rest', async () => {
  const schema = `${'{a: '.repeat(60)}1${'}'.repeat(60)}`;
  const { stdout } = await plan(
    '-',
    `kind: CustomResourceDefinition\nspec: ${schema}\n---\n{kind: service, name: a, image: x}`,
  );
  expect(stdout).toMatch(/1 pod:[^]*Skipped kinds: CustomResourceDefinition/);
});

const bomb = Array.from({ length: 12 }, (_, level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`);

it.concurrent.each([
  ['-', 'aliases expand past the limit of 16Mi', ['kind: Pod', 'a0: &a0 x', ...bomb].join('\n')],
  ['apps.csv --node cpu=4,memory=64', '--node memory: is only 64 bytes'],
  ['apps.csv --node cpu=4,memory=8Gi,price=1 --node cpu=2,memory=4Gi', 'only some sizes have a price='],
  ['apps.csv --fill 0.7', '--fill: must be a percentage'],
  ['apps.csv --nodes 1000000000', '--nodes: must be at most 50000'],
  ['--html apps.csv', '--html: would write over apps.csv'],
])('refuses plan %s: %s', async (args, message, input) => {
  expect(await plan(args, input)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

it('plans for a running fleet, and checks that fleet as it stands', async ({ onTestFinished }) => {
  const cluster = await Cluster.start({ agent: false });
  onTestFinished(() => cluster.stop());
  const data = { capacity: { cpuMillis: 4000, memoryBytes: 8e9 }, runtimes: ['process'] };
  const telemetry = {
    specversion: '1.0',
    id: '1',
    source: 'test',
    type: 'berth.node.telemetry',
    time: new Date().toISOString(),
    data,
  };
  await cluster.api.apply([{ kind: 'policy', liveness: { suspectAfter: '10m', lostAfter: '20m' } }]);
  const bus = await cluster.connectNats();
  for (const node of ['a', 'b']) bus.publish(`berth.v1.report.${node}.telemetry`, JSON.stringify(telemetry));
  await cluster.api.apply([
    { kind: 'service', name: 'web', command: ['x'], replicas: 2, resources: { cpu: 2.5 } },
    { kind: 'job', name: 'build', command: ['x'], resources: { cpu: 1 } },
  ]);
  await expect.poll(() => cluster.api.list('runs')).toHaveLength(3);

  expect(JSON.parse((await cluster.berth(['plan', '--live', '--json'])).stdout)).toMatchObject({
    nodeCount: 3,
    survives: true,
    totals: { pods: 3, cpuMillis: 6000 },
    node: { allocatable: data.capacity },
    fleet: { nodeCount: 2, survives: false, failures: [{ lost: ['a'], stranded: 'web' }, { lost: ['b'] }] },
  });
});
