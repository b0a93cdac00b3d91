import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseDocuments } from '@berth/contracts';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { spawnBerth } from '../support/program';

let folder: string;
beforeAll(async () => void (folder = await mkdtemp(join(tmpdir(), 'berth-stragglers-'))));
afterAll(() => rm(folder, { recursive: true }));

const berth = (line: string) => spawnBerth(line.split(' '), { cwd: folder, env: { BERTH_DATA: folder } }).finished;
const simulate = (flags: string) => berth(`simulate stragglers --jobs 2000 ${flags}`);
const read = (file: string) => readFile(join(folder, file), 'utf8');

it('compares policies over a range of loads, with the networks in the bundle', async () => {
  const { stdout, stderr } = await simulate('--load 0.5..0.7:0.2 --policy all,learned --json --html page.html');
  expect(JSON.parse(stdout)).toMatchObject([
    { load: 0.5, policy: 'all' },
    { load: 0.5, policy: 'learned', queue: 'stable', meanSlowdown: expect.closeTo(1.3, 1) },
    { load: 0.7, policy: 'all', queue: 'unstable' },
    { load: 0.7, policy: 'learned', queue: 'stable' },
  ]);
  expect(stderr).toContain('The queue is unstable under all at load 0.7');
  expect(await read('page.html')).toContain('<polyline');
});

it('trains, resumes, and leaves files that the simulator and apply take', async () => {
  expect(await berth('train --episodes 2')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Episode 2 of 2'),
  });
  expect(await berth('train')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('network.json: already exists'),
  });
  const resumed = await berth('train --resume network.json --episodes 1 --document policy.json --json');
  expect(JSON.parse(resumed.stdout)).toMatchObject({ episodes: 3 });
  expect(parseDocuments(JSON.parse(await read('policy.json'))).ok).toBe(true);
  expect(
    JSON.parse((await simulate('--policy learned --network network.json --json')).stdout).meanSlowdown,
  ).toBeLessThan(2);

  await writeFile(join(folder, 'later.json'), (await read('network.json')).replace('"version":1', '"version":2'));
  expect((await berth('train --resume later.json')).stderr).toContain('version: is not one that this release');
  expect((await berth('train --resume network.json --out later.json')).stderr).toContain('later.json: already exists');
});

it.each([
  ['--load 70%', '--load: must be a number, not "70%"'],
  ['--workers 4 --max-tasks 5', '--max-tasks: must be no more than there are workers'],
  ['--threshold 100', '--threshold: applies only with --policy small'],
  ['--policy learned --network n.json --svg ./n.json', '--svg: names the network’s own file'],
])('refuses %s', async (flags, message) => {
  expect(await simulate(flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
