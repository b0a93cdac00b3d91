import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { smallDisk } from '../../support/small-disk';
import { Bench, isRunning, shell, until, useBus } from './bench';

useBus();

/** Starts a run that says its last word and exits with 42 when `end` is called. */
async function startRun(bench: Bench, runId: string) {
  bench.assign(runId, shell(`echo $$; until [ -e ${runId} ]; do sleep 0.02; done; echo bye; exit 42`));
  const pid = await bench.line(runId);
  const end = async () => {
    writeFileSync(bench.file(runId), '');
    await until(() => !isRunning(pid));
  };
  return { pid, end };
}

function rename(bench: Bench): void {
  renameSync(bench.stateDir, bench.file('renamed'));
  bench.stateDir = bench.file('renamed');
}

function copyTo(bench: Bench, disk: string): string {
  const original = bench.stateDir;
  execFileSync('cp', ['-a', original, disk]);
  bench.stateDir = join(disk, 'state');
  return original;
}

const ownEnd = { result: 'failed', exitCode: 42 };

it('reports the ends and keeps the output of runs whose directory was renamed while no agent ran', async () => {
  const bench = await Bench.started();
  const [early, late] = [await startRun(bench, 'early'), await startRun(bench, 'late')];
  await bench.restart(async () => {
    rename(bench);
    await early.end();
  });
  expect(await bench.outcome('early')).toMatchObject(ownEnd);
  await late.end();
  expect(await bench.outcome('late')).toMatchObject(ownEnd);
  expect([await bench.output('early'), await bench.output('late')]).toEqual([
    `${early.pid}\nbye\n`,
    `${late.pid}\nbye\n`,
  ]);
});

it('goes on when its directory is renamed under it, and knows a later copy for a copy', async (test) => {
  const disk = smallDisk(test, 'size=16m');
  const bench = await Bench.started();
  const [first, second] = [await startRun(bench, 'first'), await startRun(bench, 'second')];
  rename(bench);
  await bench.run('next', shell('echo $PWD'), { workdir: undefined });
  expect(await bench.line('next')).toBe(join(bench.directoryOf('next'), 'work'));
  await first.end();
  expect(await bench.outcome('first')).toMatchObject(ownEnd);

  await bench.restart(() => void execFileSync('cp', ['-aT', bench.stateDir, (bench.stateDir = join(disk, 'copy'))]));
  expect(await bench.outcome('second')).toMatchObject({ result: 'lost' });
  expect(isRunning(second.pid)).toBe(true);
});

it('adopts the runs of a directory that was moved to another disk, and reports those that ended on the way', async (test) => {
  const disk = smallDisk(test, 'size=16m');
  const bench = await Bench.started();
  const [during, after] = [await startRun(bench, 'during'), await startRun(bench, 'after')];
  const [late, service] = [await startRun(bench, 'late'), await startRun(bench, 'service')];
  await bench.restart(async () => {
    const statusFile = join(bench.directoryOf('during'), 'status.json');
    const original = copyTo(bench, disk);
    await during.end();
    await until(() => readFileSync(statusFile, 'utf8').includes('drained'));
    rmSync(original, { recursive: true });
    await after.end();
  });
  expect([await bench.outcome('during'), await bench.outcome('after')]).toMatchObject([ownEnd, ownEnd]);
  // The reserve that came along from a larger disk is cut to this one's size.
  const { blocks, bavail } = statfsSync(disk);
  expect(bavail / blocks).toBeGreaterThan(0.9);

  await bench.restart();
  expect(await bench.held()).toMatchObject({ late: 'running', service: 'running' });
  await late.end();
  expect(await bench.outcome('late')).toMatchObject(ownEnd);
  const rest = await bench.ask('readOutput', { runId: 'late', stream: 'stdout', offset: late.pid.length + 1 });
  expect(atob(rest.base64)).toBe('bye\n');
  bench.unassign('service');
  expect(await bench.outcome('service')).toMatchObject({ result: 'cancelled', exitCode: 143 });
  expect(isRunning(service.pid)).toBe(false);
});

it('reports the ends of its runs, and starts no more, when its directory is moved to another disk under it', async (test) => {
  const disk = smallDisk(test, 'size=16m');
  const bench = await Bench.started();
  const run = await startRun(bench, 'r');
  rmSync(copyTo(bench, disk), { recursive: true });
  expect(await bench.run('next', ['true'])).toMatchObject({ result: 'rejected' });
  await until(() => bench.sent('node.telemetry').at(-1).data.unfit);
  await run.end();
  expect(await bench.outcome('r')).toMatchObject(ownEnd);
});

it('gives up on the exit code of a run that has ended, where its keeper lives on and never tells it', async () => {
  const bench = await Bench.started();
  const [run] = [await startRun(bench, 'r'), await startRun(bench, 'other')];
  const statusFile = join(bench.directoryOf('r'), 'status.json');
  const live = readFileSync(statusFile);
  await run.end();
  await bench.outcome('r');
  // What a keeper leaves that writes to a path which is gone.
  await bench.restart(() => {
    const recordFile = join(bench.directoryOf('r'), 'run.json');
    writeFileSync(recordFile, JSON.stringify({ ...JSON.parse(readFileSync(recordFile, 'utf8')), outcome: undefined }));
    writeFileSync(statusFile, live);
    bench.reports = [];
  });
  expect(await bench.outcome('r')).toMatchObject({ result: 'lost' });
});
