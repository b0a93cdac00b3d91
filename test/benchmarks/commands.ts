// How long the commands that scripts call most take to answer, in turns with a Node that does nothing.
// npm run bench -- commands [--rounds 100]
import { ok } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { percentile } from '@berth/contracts';
import { Cluster } from '../support/cluster';
import { builtProgram, inheritedEnv, until } from '../support/program';

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '100' } } });
/** The first keeps the compiled code, and the others warm the API. */
const UNTIMED_ROUNDS = 10;
/** For the job of the command before to end. */
const PAUSE_MS = 100;

const cluster = await Cluster.start();
try {
  const bin = join(cluster.folder, 'bin');
  await cluster.berth(['slurm', 'install', bin]);
  await until('the node', async () => (await cluster.api.list('nodes', { status: 'ready' })).length > 0);
  const commands = {
    'node -e 0': [process.execPath, '-e', '0'],
    'sbatch --wrap true': [join(bin, 'sbatch'), '--output', '/dev/null', '--wrap', 'true'],
    'berth run -- true': [process.execPath, builtProgram, 'run', '--', 'true'],
    'berth get nodes': [process.execPath, builtProgram, 'get', 'nodes'],
    'squeue -h': [join(bin, 'squeue'), '-h'],
  };
  const options = { cwd: cluster.folder, env: { ...inheritedEnv(), BERTH_DATA: cluster.directory } };
  const times = Object.entries(commands).map(([name, words]) => ({ name, words, takenMs: [] as number[] }));

  for (let round = -UNTIMED_ROUNDS; round < Number(values.rounds); round++) {
    for (const { name, words, takenMs } of times) {
      await sleep(PAUSE_MS);
      const startMs = performance.now();
      const { status, stderr } = spawnSync(words[0], words.slice(1), options);
      if (round >= 0) takenMs.push(performance.now() - startMs);
      ok(status === 0, `${name} failed: ${stderr}`);
    }
  }

  const floorMs = percentile(times[0].takenMs, 50);
  const rows = times.map(({ name, takenMs }) => {
    const [medianMs, p90Ms] = [50, 90].map((rank) => Number(percentile(takenMs, rank).toFixed(1)));
    return [name, { medianMs, p90Ms, timesNode: Number((medianMs / floorMs).toFixed(2)) }];
  });
  console.table(Object.fromEntries(rows));
} finally {
  await cluster.stop();
}
