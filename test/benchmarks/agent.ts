// What idle runs cost the node that holds them: `npm run bench -- agent [RUNS]`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentDirectory } from '@berth/launcher/connection';
import { Cluster } from '../support/cluster';
import { until } from '../support/program';

const SETTLE_MS = 10_000;
const WINDOW_MS = 20_000;
const TICK_MS = 10;

const replicas = Number(process.argv[2] ?? 200);
const proc = (pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
const privateMebibytes = (pid: number) => Math.round(Number(/RssAnon:\s+(\d+)/.exec(proc(pid, 'status'))[1]) / 1024);

function cpuMs(pid: number) {
  const [userTicks, systemTicks] = proc(pid, 'stat').split(') ')[1].split(' ').slice(11, 13).map(Number);
  return (userTicks + systemTicks) * TICK_MS;
}

async function measure(pids: Record<string, number>) {
  await sleep(SETTLE_MS);
  const before = Object.values(pids).map(cpuMs);
  await sleep(WINDOW_MS);
  return Object.entries(pids).map(([name, pid], index) => {
    const percent = (((cpuMs(pid) - before[index]) / WINDOW_MS) * 100).toFixed(1);
    return `${name} ${privateMebibytes(pid)} MiB and ${percent}% of a CPU`;
  });
}

const cluster = await Cluster.start({ agent: false });
try {
  const agent = await cluster.startAgent('n1');
  for (const count of [1, replicas]) {
    const resources = { cpu: 0, memory: '4Mi' };
    await cluster.api.apply([
      { kind: 'service', name: 'idle', replicas: count, command: ['sleep', '3600'], resources },
    ]);
    await until('the runs', async () => (await cluster.api.list('runs', { status: 'running' })).length === count);
    const runs = join(agentDirectory(cluster.directory, 'n1'), 'runs');
    const { keeper } = JSON.parse(readFileSync(join(runs, readdirSync(runs)[0], 'status.json'), 'utf8'));
    console.log(`${count} running: ${(await measure({ agent: agent.pid, keeper: keeper.pid })).join('; ')}`);
  }
} finally {
  await cluster.stop();
}
