// A real trace, sent as other runners' outcomes to a live `berth up`, with a profile for each requested size.
// npm run bench -- outcomes DATA [TRACE]
import { formatBytes, formatTime, KiB, MiB } from '@berth/contracts';
import { readDataCsv } from '../support/bench-data';
import { Cluster } from '../support/cluster';
import { until } from '../support/program';
import { report } from '../support/simulated-nodes';

const RUNNERS = 8;
const IN_FLIGHT = 500;

const rows = readDataCsv(`memory-traces/${process.argv[3] ?? 'rnaseq'}.csv`).sort(
  (a, b) => Number(a.finish_ms) - Number(b.finish_ms),
);
const shiftMs = Date.now() - Number(rows.at(-1).finish_ms);
const profileOf = (mebibytes: string) => `asks-${formatBytes(Number(mebibytes) * MiB)}`;
const outcomes = rows.map((row, index) => ({
  runId: `task-${index}`,
  workload: row.job,
  result: 'succeeded',
  queuedAt: formatTime(shiftMs + Number(row.submit_ms)),
  startedAt: formatTime(shiftMs + Math.max(Number(row.submit_ms), Number(row.finish_ms) - Number(row.runtime_ms))),
  finishedAt: formatTime(shiftMs + Number(row.finish_ms)),
  profile: profileOf(row.requested_mib),
  limits: { memoryBytes: Number(row.requested_mib) * MiB, cpuMillis: Number(row.cpus || 1) * 1000 },
  memoryPeakBytes: Number(row.peak_kib) * KiB,
  groupId: row.execution,
}));

const cluster = await Cluster.start({ agent: false });
try {
  const { api } = cluster;
  const bus = await cluster.connectNats();
  const profiles = new Map(
    rows.map((row) => [
      row.requested_mib,
      { name: profileOf(row.requested_mib), memory: `${row.requested_mib}Mi`, cpu: row.cpus || 1 },
    ]),
  );
  await api.apply([...profiles.values()].map((profile) => ({ kind: 'profile', ...profile })));

  const send = async (sent: typeof outcomes, round: string) => {
    const pending = sent.entries();
    const sender = async () => {
      for (const [index, outcome] of pending)
        await report(bus, `runner-${index % RUNNERS}`, 'berth.run.finished', outcome, `${round}-${index}`);
    };
    await Promise.all(Array.from({ length: IN_FLIGHT }, sender));
    const { streams } = await bus.jetstreamManager();
    await until('intake', async () => (await streams.info('BERTH_REPORTS')).state.messages === 0);
  };
  const startMs = performance.now();
  await send(outcomes, 'first');
  const seconds = (performance.now() - startMs) / 1000;
  await send(outcomes.slice(0, 2000), 'again');

  const logged = await cluster.events({ type: 'berth.run.finished' });
  const distinct = new Set(logged.map(({ data }) => data.runId)).size;
  if (logged.length !== outcomes.length || distinct !== outcomes.length)
    throw new Error(`${logged.length} outcomes of ${distinct} runs were logged.`);
  console.log(
    `${outcomes.length} outcomes, 2000 of them sent twice: each is logged once, at ${Math.round(outcomes.length / seconds)} a second`,
  );

  // Sizing would otherwise take its next look in five minutes.
  await api.apply([{ kind: 'policy', sizing: { lookEvery: '1s' } }]);
  await until('advice', async () =>
    (await api.list('profiles')).some(({ advice, memoryBytes }) => advice?.memoryBytes < memoryBytes),
  );
  console.log((await cluster.berth(['get', 'profiles'])).stdout.trimEnd());
} finally {
  await cluster.stop();
}
