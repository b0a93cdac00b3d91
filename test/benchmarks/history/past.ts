// What a question about the past costs on a log, and on one a tenth as long. The two are asked in turns.
import { importLog, rebuild } from '@berth/archive';
import { ApiClient } from '@berth/client';
import { MiB, MINUTE_MS, serviceNames } from '@berth/contracts';
import { EventLog, migrate, openDatabase } from '@berth/event-log';
import { choosePort, LOOPBACK } from '@berth/launcher';
import { generatedLog } from '../../support/generated-log';
import { spawnBerth, until } from '../../support/program';

const SAMPLES = 40;
const TOKEN = 'the-token-of-this-benchmark';
const JOB = { kind: 'job', name: 'trial', command: ['make'] };

const endings: (() => Promise<unknown>)[] = [];

async function timeMs(act: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await act();
  return performance.now() - startMs;
}

/** A log with its lists, and an API that has made its ladders. */
async function serveLog(servers, nodes: number, wanted: number) {
  const name = `log_of_${wanted}`;
  const first = openDatabase(servers.databaseUrl);
  await first.sql`create database ${first.sql(name)}`.finally(() => first.close());
  const databaseUrl = Object.assign(new URL(servers.databaseUrl), { pathname: name }).href;
  const database = openDatabase(databaseUrl);
  endings.push(() => database.close());
  const { sql } = database;
  await migrate(database);
  const { position: events } = await importLog(database, generatedLog({ events: wanted, nodes }));
  await rebuild(database, serviceNames);
  await sql`vacuum analyze`;

  const port = await choosePort(LOOPBACK);
  const env = { BERTH_DATABASE_URL: databaseUrl, BERTH_NATS_URL: servers.natsUrl, BERTH_TOKEN: TOKEN };
  const api = spawnBerth(['serve', 'api', '--port', String(port)], { env });
  endings.push(() => api.stop());
  const filled = async () => (await sql`select from rungs where next > ${events}`).length === serviceNames.length;
  const fillMs = await timeMs(() => until('the ladders', filled, 60 * MINUTE_MS));
  const [sizes] = await sql`select (select count(*) from rungs) as rungs,
    pg_total_relation_size('rungs') as ladders, pg_total_relation_size('events') as log`;
  console.log(
    `${events} events take ${Math.round(sizes.log / MiB)} MiB. Their ${sizes.rungs} rungs take ` +
      `${Math.round(sizes.ladders / MiB)} MiB, and were made in ${Math.round(fillMs / 1000)} s.`,
  );

  const log = new EventLog(database);
  const samples = [];
  for (let index = 0; index < SAMPLES; index++) {
    const at = Math.floor((events * (index + 0.5)) / SAMPLES);
    const [assign] = await log.read({ after: at, limit: 1, types: ['berth.run.assigned'] });
    samples.push({ at, runId: assign.data.runId });
  }
  return { events, sql, samples, client: new ApiClient({ api: `http://${LOOPBACK}:${port}`, token: TOKEN }) };
}

async function explain({ client }, { runId }): Promise<void> {
  const { nodes } = await client.call('explain', { params: { id: runId }, query: {} });
  if (nodes.length === 0) throw new Error(`The explanation of ${runId} lists no nodes.`);
}

const listNodes = ({ client }, { at }) => client.list('nodes', { at });
const dryRun = ({ client }) => client.call('preview', { body: [JOB] });

/** `measure` gives the milliseconds that one sample of one log takes. */
async function compare(name: string, logs, measure: (log, sample) => Promise<number>): Promise<void> {
  const timesMs = logs.map(() => []);
  for (let index = 0; index < SAMPLES; index++) {
    for (const [which, log] of logs.entries()) timesMs[which].push(await measure(log, log.samples[index]));
  }
  const figures = timesMs.map((times, which) => {
    const sorted = times.map(Math.round).sort((a, b) => a - b);
    return `median ${sorted[SAMPLES / 2]} ms and at most ${sorted.at(-1)} ms on ${logs[which].events} events`;
  });
  console.log(`${name}: ${figures.join('; ')}`);
}

export async function measurePast(servers, { events, nodes }): Promise<void> {
  try {
    const logs = [await serveLog(servers, nodes, events / 10), await serveLog(servers, nodes, events)];
    const timed = (ask) => (log, sample) => timeMs(() => ask(log, sample));
    await compare('explain', logs, timed(explain));
    await compare('get nodes --at', logs, timed(listNodes));
    await compare('dry run', logs, timed(dryRun));
    await compare('dry run behind both of those', logs, async (log, sample) => {
      const past = Promise.all([explain(log, sample), listNodes(log, sample)]);
      return (await Promise.all([timeMs(() => dryRun(log)), past]))[0];
    });
    for (const { sql } of logs) await sql`truncate runs`;
    await compare('explain, once the run has left the lists', logs, timed(explain));
  } finally {
    while (endings.length > 0) await endings.pop()();
  }
}
