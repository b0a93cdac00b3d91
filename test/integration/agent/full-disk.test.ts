import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { choosePort, LOOPBACK } from '@berth/launcher';
import { expect, it } from 'vitest';
import { smallDisk } from '../../support/small-disk';
import { Bench, shell, until, useBus } from './bench';

useBus();

const inScratch = { workdir: undefined };

function benchOn(disk: string): Bench {
  const bench = new Bench();
  bench.stateDir = join(disk, 'state');
  return bench;
}

const recordOf = (bench: Bench, runId: string) =>
  JSON.parse(readFileSync(join(bench.directoryOf(runId), 'run.json'), 'utf8'));

it.for([
  ['bytes', 'size=1m', 'cat /dev/zero > big', /has \S+ free, and needs/],
  ['inodes', 'size=8m,nr_inodes=200', 'i=0; while true > $i; do i=$((i + 1)); done', /has room for \d+ more files?/],
] as const)('reports a job that uses up the disk’s %s, and removes its folder', async ([, size, fill, why], test) => {
  const bench = benchOn(smallDisk(test, size));
  await bench.start();
  const outcome = await bench.run('hog', shell(`${fill}; exit 7`), inScratch);
  expect(outcome).toMatchObject({ result: 'failed', exitCode: 7, message: expect.stringMatching(why) });
  expect(existsSync(join(bench.directoryOf('hog'), 'work'))).toBe(false);
  expect(recordOf(bench, 'hog').outcome).toEqual(outcome);
  expect(await bench.run('next', shell('echo x > f'), inScratch)).toMatchObject({ result: 'succeeded' });
});

it('frees the disk of a job that fills it and ends while no agent runs, and reports it later', async (test) => {
  const bench = benchOn(smallDisk(test));
  await bench.start();
  const awaitGo = `until [ -e ${bench.file('go')} ]; do sleep 0.02; done`;
  bench.assign('hog', shell(`echo; ${awaitGo}; cat /dev/zero > big; exit 7`), inScratch);
  await bench.line('hog');
  await bench.restart(async () => {
    writeFileSync(bench.file('go'), '');
    await until(() => !existsSync(join(bench.directoryOf('hog'), 'work')));
  });
  expect(await bench.outcome('hog')).toMatchObject({ result: 'failed', exitCode: 7 });
});

it('keeps its records on a disk that stays full, takes no work and says so, until there is room', async (test) => {
  const disk = smallDisk(test);
  const bench = benchOn(disk);
  const port = await choosePort(LOOPBACK);
  await bench.spawn({}, ['--port', String(port)]);
  const offer = () => bench.sent('node.telemetry').at(-1).data;
  const readiness = () => fetch(`http://${LOOPBACK}:${port}/readyz`);
  bench.assign('r', shell('echo; until [ -e go ]; do sleep 0.02; done; exit 7'));
  await bench.report('run.started', 'r');

  spawnSync('sh', ['-c', 'cat /dev/zero > big'], { cwd: disk });
  await expect.poll(offer).toMatchObject({ unfit: expect.stringMatching(/disk .* free, and needs/) });
  const refusal = await readiness();
  expect([refusal.status, await refusal.text()]).toEqual([503, expect.stringMatching(/disk .* free, and needs/)]);
  expect(bench.agent.output.stderr).toContain('The node takes no work');

  writeFileSync(bench.file('go'), '');
  const outcome = await bench.outcome('r');
  expect(outcome).toMatchObject({ result: 'failed', exitCode: 7 });
  expect(recordOf(bench, 'r').outcome).toEqual(outcome);
  expect(await bench.run('late', ['true'])).toMatchObject({ result: 'rejected' });

  await bench.agent.stop();
  spawnSync('sh', ['-c', 'cat /dev/zero >> big'], { cwd: disk });
  await bench.start();
  await bench.sync({ position: bench.position, logged: ['r', 'late'] });
  expect(await bench.held()).toEqual({});
  expect(offer().unfit).toBeDefined();

  rmSync(join(disk, 'big'));
  await expect.poll(() => offer().unfit).toBeUndefined();
  expect(readdirSync(join(bench.stateDir, 'reserve'))).toHaveLength(16);
  expect(await bench.run('next', ['true'])).toMatchObject({ result: 'succeeded' });
});

it('does not fill a small disk with the output that it keeps', async (test) => {
  const bench = benchOn(smallDisk(test));
  await bench.start();
  const runIds = ['a', 'b', 'c', 'd'];
  for (const runId of runIds) {
    const chatter = 'head -c 1500000 /dev/zero; head -c 1500000 /dev/zero >&2';
    expect(await bench.run(runId, shell(chatter))).toMatchObject({ result: 'succeeded' });
  }
  await bench.sync({ position: bench.position, logged: runIds });
  expect(await bench.ask('readOutput', { runId: 'a', stream: 'stdout', offset: 0 })).toEqual({ error: 'unknownRun' });
  const end = await bench.ask('readOutput', { runId: 'd', stream: 'stderr', offset: 1_499_999 });
  expect(end).toMatchObject({ next: 1_500_000, ended: true });
});

it('goes on when its own log is on a full disk', async () => {
  const bench = new Bench();
  await bench.spawn({ under: ['sh', '-c', 'exec "$0" "$@" 2> /dev/full'] });
  expect(await bench.run('r', ['true'])).toMatchObject({ result: 'succeeded' });
});
