import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { MiB } from '@berth/contracts';
import { describe, expect, it } from 'vitest';
import { perl, spike } from '../../support/memory-programs';
import { builtProgram } from '../../support/program';
import { Bench, isRunning, shell, useBus } from './bench';

useBus();

const uncapped = { limits: { cpuMillis: 0, memoryBytes: 0 } };
const peakOf = ({ memoryPeakBytes, memoryPeakUncertain }) => [memoryPeakBytes / MiB, memoryPeakUncertain];
const surely = (mebibytes: number) => [expect.toSatisfy((peak) => Math.abs(peak - mebibytes) < 15), undefined];

describe('a run’s peak', () => {
  it('is found when it comes just before the end, every time', async () => {
    const bench = await Bench.started();
    for (let round = 0; round < 3; round++) {
      const outcomes = await Promise.all([1, 2, 3, 4].map((at) => bench.run(`r${round}${at}`, spike, uncapped)));
      expect(outcomes.map(peakOf)).toEqual(Array(4).fill(surely(500)));
    }
  });

  it('is sure for short runs, for scripts and for steady workers, and is not that of the keeper', async () => {
    const bench = await Bench.started();
    const workers = `for $worker (1 .. 3) { fork or do { take 40; mkdir $worker; await $_ for 1 .. 3; nap 2.5; exit } }
      1 while wait > 0`;
    const script = ['sh', '-c', 'sleep 0.2; "$@"; sleep 0.2', 'sh', ...perl('take 60')];
    expect(peakOf(await bench.run('short', ['true']))).toEqual(surely(0));
    expect(peakOf(await bench.run('script', script))).toEqual(surely(60));
    expect(peakOf(await bench.run('workers', perl(workers)))).toEqual(surely(120));
  });

  it('is said to be uncertain where the reaper cannot run', async () => {
    const bench = new Bench();
    cpSync(dirname(builtProgram), bench.file('dist'), { recursive: true });
    writeFileSync(bench.file('package.json'), '{"type":"module"}');
    rmSync(bench.file('dist/chunks/programs/reaper.pl'));
    const agent = await bench.spawn({ program: bench.file('dist/berth.cjs') });
    const growing = { limits: { cpuMillis: 0, memoryBytes: 32 * MiB }, grow: { toBytes: 99 * MiB, withinMs: 600_000 } };
    bench.assign('r', perl(`print "out"; take 40; await 'end'; exit 3`), { ...growing, output: { stdout: 'a/b' } });
    await bench.report('run.memory-needed', 'r');
    bench.send(bench.command('berth.run.resized', 'r', uncapped));
    writeFileSync(bench.file('end'), '');

    const outcome = await bench.outcome('r');
    expect(outcome).toMatchObject({ exitCode: 3, memoryPeakUncertain: true });
    expect(outcome.memoryPeakBytes).toBeGreaterThan(32 * MiB);
    expect(readFileSync(bench.file('a/b'), 'utf8')).toBe('out');
    expect(agent.output.stdout + agent.output.stderr).toContain('Install perl');
  });
});

describe('a run under its reaper', () => {
  it('has the signals, descriptors, session and variables that it would have without one', async () => {
    const bench = await Bench.started();
    const look = `grep -E '^Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd; echo "$PERL5OPT $LC_ALL $ODD"
      [ "$(cut -d' ' -f5,6 /proc/$$/stat)" = "$$ $$" ] && echo leader`;
    const env = { PERL5OPT: '-Mabsent', LC_ALL: 'xx_XX', ODD: 'ü=\n=' };
    const options = { env: { ...env, PATH: process.env.PATH }, detached: true, encoding: 'utf8' } as const;
    const { stdout, stderr } = spawnSync('sh', ['-c', look], options);

    expect(await bench.run('r', shell(look), { env })).toMatchObject({ result: 'succeeded' });
    expect([await bench.output('r'), await bench.output('r', 'stderr')]).toEqual([stdout, stderr]);
  });

  it('has nothing of the run that the reaper had before it', async () => {
    const bench = await Bench.started();
    const look = `grep -E '^Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd; cat; echo "\${ONCE-unset} $BOTH $PWD"`;
    const { stdout } = spawnSync('sh', ['-c', look], { env: { BOTH: 'second' }, cwd: '/', encoding: 'utf8' });
    const first = { ...uncapped, env: { ONCE: 'x', BOTH: 'first' }, stdin: bench.attach('file', 'unread') };
    await bench.run('first', perl('take 100'), first);

    const outcome = await bench.run('second', shell(look), { env: { BOTH: 'second' }, workdir: '/' });
    expect([await bench.output('second'), peakOf(outcome)]).toEqual([stdout, surely(0)]);
  });

  it('is lost and ended if that is killed, which no other run notices', async () => {
    const bench = await Bench.started();
    for (const runId of ['r', 'other']) bench.assign(runId, perl(`print "$$ ", getppid, "\\n"; await 'end'`));
    const [pid, reaper] = (await bench.line('r')).split(' ');
    await bench.report('run.started', 'r');
    process.kill(Number(reaper), 'SIGKILL');

    expect(await bench.outcome('r')).toMatchObject({ result: 'lost' });
    expect(isRunning(pid)).toBe(false);
    writeFileSync(bench.file('end'), '');
    expect(await bench.outcome('other')).toMatchObject({ result: 'succeeded' });
  });
});
