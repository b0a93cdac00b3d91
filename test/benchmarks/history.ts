// A long history of the real deciders: how fast it is rebuilt, verified, exported and archived, in how much memory, and
// how soon a service starts on it. npm run bench -- history [EVENTS]
// What `explain` and `--at` cost on it, and on a tenth of it. npm run bench -- history past [EVENTS]
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { importLog } from '@berth/archive';
import { MiB, serviceNames } from '@berth/contracts';
import { migrate, openDatabase } from '@berth/event-log';
import { getServerPrograms, renewClusterFile, serverUrls, startLocalServers, Supervisor } from '@berth/launcher';
import { generatedLog } from '../support/generated-log';
import { spawnBerth, until } from '../support/program';
import { measurePast } from './history/past';

const NODES = 500;
const past = process.argv[2] === 'past';
const wanted = Number(process.argv[past ? 3 : 2] ?? 1e6);
/** Makes the program say, as it exits, what it has used. */
const SAY_USAGE = `--import=data:text/javascript,${encodeURIComponent(
  'process.on("exit", () => console.error("usage", JSON.stringify(process.resourceUsage())))',
)}`;

const folder = await mkdtemp(join(tmpdir(), 'berth-history-'));
const supervisor = await Supervisor.claim(folder);
const cluster = await renewClusterFile(folder, 0);
const servers = serverUrls(cluster);
const database = openDatabase(servers.databaseUrl);
const env = { BERTH_DATABASE_URL: servers.databaseUrl, BERTH_NATS_URL: servers.natsUrl, NODE_OPTIONS: SAY_USAGE };
const secondsSince = (startMs: number) => (performance.now() - startMs) / 1000;

function usageIn(stderr: string) {
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(/^usage (.*)$/m.exec(stderr)[1]);
  return `${((userCPUTime + systemCPUTime) / 1e6).toFixed(1)} s of CPU, at most ${Math.round(maxRSS / 1024)} MiB`;
}

/** The time is of the whole command, with the start of the program. */
async function measure(events: number, args: string[], name = args.slice(0, 2).join(' ')) {
  const startMs = performance.now();
  const { code, stdout, stderr } = await spawnBerth(args, { env, cwd: folder }).finished;
  if (code !== 0) throw new Error(`berth ${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  const seconds = secondsSince(startMs);
  console.log(`${name}: ${seconds.toFixed(1)} s, ${Math.round(events / seconds)} events a second, ${usageIn(stderr)}`);
}

async function measureStart(service: string) {
  const startMs = performance.now();
  const running = spawnBerth(['serve', service], { env });
  try {
    await until(`${service} to lead`, () => running.output.stderr.includes('"Leading."'));
  } catch (error) {
    await running.stop();
    throw error;
  }
  const seconds = secondsSince(startMs);
  console.log(`${service} leads ${seconds.toFixed(1)} s after its start: ${usageIn((await running.stop()).stderr)}`);
}

async function measureCommands() {
  await migrate(database);
  const startMs = performance.now();
  const { position: events } = await importLog(database, generatedLog({ events: wanted, nodes: NODES }));
  await database.sql`vacuum events`;
  const [{ bytes }] = await database.sql`select pg_total_relation_size('events') as bytes`;
  console.log(
    `${events} events of ${NODES} nodes, ${Math.round(bytes / MiB)} MiB, made in ${secondsSince(startMs).toFixed(0)} s`,
  );

  await measure(events, ['replay', 'rebuild']);
  for (const service of serviceNames)
    await measure(events, ['replay', 'rebuild', service], `replay rebuild ${service}`);
  await measure(events, ['replay', 'verify']);
  await measure(events, ['log', 'export', 'history.jsonl.gz']);
  await measure(events, ['log', 'archive', 'archive']);
  const files = await Promise.all(
    (await readdir(join(folder, 'archive'))).map((file) => stat(join(folder, 'archive', file))),
  );
  console.log(`The archive takes ${Math.round(files.reduce((sum, { size }) => sum + size, 0) / MiB)} MiB`);
  await measure(events, ['replay', 'rebuild'], 'replay rebuild from the archive');
  for (const service of serviceNames) await measureStart(service);
}

try {
  const programs = await getServerPrograms(folder, {}, { say: console.error, confirm: async () => false });
  await startLocalServers(supervisor, programs, cluster);
  await (past ? measurePast(servers, { events: wanted, nodes: NODES }) : measureCommands());
} finally {
  await database.close();
  await supervisor.stop();
  await rm(folder, { recursive: true, force: true });
}
