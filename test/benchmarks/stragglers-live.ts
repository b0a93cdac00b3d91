// Jobs of real, sleeping processes on four real agents, some slowed at random: without redundancy, and with `auto`.
// npm run bench -- stragglers-live [JOBS]
import { seeded } from '@berth/builders';
import { percentile } from '@berth/contracts';
import { Cluster } from '../support/cluster';
import { until } from '../support/program';

const JOBS = Number(process.argv[2] ?? 20);
const TASKS = 2;
const [QUICK_S, SLOW_S, SLOW_SHARE] = [1, 8, 0.2];

/** Each run looks up its fate by index and attempt, so that a job's own tasks fare alike in every mode. */
function documentOf(serial: number, redundancy: string, cpu: string) {
  const random = seeded(serial);
  const fates = Array.from({ length: 256 }, () => (random.chance(SLOW_SHARE) ? SLOW_S : QUICK_S));
  const script = 'shift $(( (BERTH_INDEX * 16 + BERTH_ATTEMPT) % 256 )); exec sleep "$1"';
  const command = ['sh', '-c', script, 'sh', ...fates];
  return {
    kind: 'job',
    name: `sleep-${redundancy}`,
    tasks: TASKS,
    redundancy,
    command,
    resources: { cpu, memory: '32Mi' },
  };
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

const cluster = await Cluster.start({ agent: false });
try {
  const { api } = cluster;
  // Each node holds six runs. One job of each mode runs at a time, side by side, so all meet the same machine.
  for (const node of ['a', 'b', 'c', 'd']) await cluster.startAgent(node, { args: ['--cpu', '6', '--memory', '1Gi'] });
  const modes = ['none', 'replicated', 'coded'];
  await Promise.all(
    modes.map(async (redundancy) => {
      for (let serial = 1; serial <= JOBS; serial++) {
        await api.apply([documentOf(serial, redundancy, '1')]);
        const ended = async () =>
          (await api.list('jobs', { workload: `sleep-${redundancy}` })).filter((job) => job.finishedAt);
        await until(`job ${serial}`, async () => (await ended()).length === serial);
      }
    }),
  );
  await until('the last runs to stop', async () => (await api.list('nodes')).every(({ runs }) => runs === 0));

  console.log(
    `${JOBS} jobs of ${TASKS} tasks each way. A run sleeps ${QUICK_S} s, or with chance ${SLOW_SHARE} ${SLOW_S} s.`,
  );
  const table = {};
  for (const redundancy of modes) {
    const jobs = await api.list('jobs', { workload: `sleep-${redundancy}` });
    const runs = await api.list('runs', { workload: `sleep-${redundancy}` });
    if (jobs.some(({ status }) => status !== 'succeeded')) throw new Error(`A job failed: ${JSON.stringify(jobs)}`);
    const seconds = (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / 1000;
    const took = jobs.map(({ submittedAt, finishedAt }) => seconds(submittedAt, finishedAt));
    table[redundancy] = {
      'mean s': mean(took).toFixed(2),
      'median s': percentile(took, 50).toFixed(2),
      'p90 s': percentile(took, 90).toFixed(2),
      'extras a job': mean(jobs.map(({ copies }) => copies?.started ?? 0)).toFixed(1),
      'run s a job': ((mean(runs.map((run) => seconds(run.assignedAt, run.finishedAt))) * runs.length) / JOBS).toFixed(
        1,
      ),
    };
  }
  console.table(table);
} finally {
  await cluster.stop();
}
