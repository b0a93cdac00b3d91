import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { archivedThrough, openDatabase } from '@berth/event-log';
import { findOnPath, postgresServerOf, storedPostgresVersion } from '@berth/launcher';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Cluster } from '../support/cluster';
import { isAlive } from '../support/leftovers';
import { until, type Running, type RunOptions } from '../support/program';

/* The tests share one cluster, and each takes it as the last one left it. */

const resources = { cpu: '10m', memory: '64Mi' };
const LISTEN = ['--listen', '0.0.0.0', '--advertise', 'localhost'];

let cluster: Cluster, agent: Running, keptPid: number;

const inFolder = (...names: string[]) => join(cluster.folder, ...names);
const job = (name: string, tasks = 1) => ({ kind: 'job', name, tasks, resources, command: ['true'] });
const startAgent = () =>
  cluster.spawn(['agent', '--join', 'n2.json', '--state-dir', 'n2-state', '--runtimes', 'process']);

async function json(args: string[], options?: RunOptions) {
  const { code, stdout, stderr } = await cluster.berth([...args, '--json'], options);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

async function runJob(name: string, tasks = 1) {
  await cluster.api.apply([job(name, tasks)]);
  await expect.poll(() => cluster.api.list('jobs', { workload: name })).toMatchObject([{ status: 'succeeded' }]);
}

/** Starts a service, and gives the id of its process. */
async function runService(name: string) {
  const env = { FILE: inFolder(name) };
  writeFileSync(env.FILE, '');
  const command = ['sh', '-c', 'echo $$ > "$FILE"; exec sleep 600'];
  await cluster.api.apply([{ kind: 'service', name, env, resources, command }]);
  await until(name, async () => (await cluster.api.list('runs', { workload: name }))[0]?.status === 'running');
  return until(name, () => Number(readFileSync(env.FILE, 'utf8')));
}

/** Changes the retention, and waits until that very event is archived. */
async function archivedByRetention(retention: object) {
  const { position } = await cluster.api.apply([{ kind: 'policy', retention }]);
  const database = openDatabase(cluster.connection.database);
  await until('retention', async () => (await archivedThrough(database)) >= position).finally(() => database.close());
}

async function pgDump(file: string, format: string, ...flags: string[]) {
  const program = join(dirname(postgresServerOf(cluster.directory).find()!), 'pg_dump');
  const url = new URL(cluster.connection.database);
  const env = { PGPASSWORD: url.password };
  url.password = '';
  await promisify(execFile)(program, ['--format', format, '--file', inFolder(file), ...flags, url.href], { env });
}

/** What an event says, without the id of the log that shows it. */
const history = async (through: number) =>
  (await cluster.events()).slice(0, through).map(({ logid, ...event }) => event);

beforeAll(async () => {
  cluster = await Cluster.start({ agent: false, args: LISTEN });
  await cluster.berth(['token', 'node', 'n2', '--out', 'n2.json']);
  agent = startAgent();
  keptPid = await runService('kept');
});
afterAll(() => cluster?.stop());

it('restores a busy cluster into an empty directory, where it lists the same and the old credentials work', async () => {
  await runJob('early', 3);
  await cluster.api.call('setSecret', { params: { name: 'db' }, body: { value: 'from before' } });
  const keyed = await cluster.api.apply([job('keyed')], 'key-1');
  const token = (await cluster.berth(['token', 'reader', 'ada'])).stdout.trim();
  const reader = { BERTH_DATA: 'nowhere', BERTH_API: cluster.connection.api, BERTH_TOKEN: token, BERTH_CA: 'ca.pem' };
  writeFileSync(inFolder('ca.pem'), cluster.connection.ca!);
  await until('the archive', async () => (await json(['log', 'archive', 'elsewhere'])).events > 0);
  await archivedByRetention({ archiveAfter: '1s' });
  const settled = () =>
    Promise.all([cluster.api.list('services'), cluster.api.list('runs', { workload: 'early' })] as const);
  const before = await settled();

  let busy = true;
  const repeat = async (step: () => Promise<unknown>) => {
    while (busy) await step();
  };
  let serial = 0;
  const load = [repeat(() => runJob(`busy-${serial++}`, 4)), repeat(() => cluster.berth(['log', 'archive']))];
  await until('some load', () => serial > 1);
  const backup = await json(['backup', 'berth.backup']);
  busy = false;
  await Promise.all(load);
  expect(statSync(inFolder('berth.backup'))).toMatchObject({ mode: 0o100600, size: backup.sizeBytes });
  await runJob('forgotten');
  const listsThen = () =>
    Promise.all(['jobs', 'runs'].map((list) => json(['get', list, '--at', String(backup.position)])));
  const [events, lists] = [await history(backup.position), await listsThen()];

  expect(await cluster.berth(['restore', 'berth.backup', '--replace'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Berth is already up'),
  });
  await cluster.launcher.stop();
  for (const gone of [cluster.directory, inFolder('elsewhere')]) rmSync(gone, { recursive: true });
  cluster.directory = inFolder('new');
  const restored = await json(['restore', 'berth.backup']);
  expect(restored).toMatchObject({ restoredLogId: backup.logId, position: backup.position, missing: [] });
  expect(restored.start).toBe(`berth up ${LISTEN.join(' ')}`);
  expect(restored.logId).not.toBe(backup.logId);
  await cluster.up();

  expect(await history(backup.position)).toEqual(events);
  expect(await listsThen()).toEqual(lists);
  await expect.poll(settled).toEqual(before);
  const ids = (jobs: { id: string }[]) => jobs.map(({ id }) => id).sort();
  await expect.poll(async () => ids(await json(['get', 'jobs'], { env: reader }))).toEqual(ids(lists[0]));
  expect(await cluster.api.apply([job('keyed')], 'key-1')).toEqual(keyed);
  // The agent has been running all along, with its old join file.
  await runJob('later');
  const command = ['sh', '-c', 'test "$DB" = "from before"'];
  await cluster.api.apply([{ ...job('with-secret'), command, secrets: { DB: 'db' } }]);
  await expect.poll(async () => (await cluster.api.list('jobs')).filter((j) => j.status !== 'succeeded')).toEqual([]);
  expect(isAlive(keptPid)).toBe(true);
  // The backup has brought `archiveAfter` along.
  await archivedByRetention({ maxRungs: 8 });
  await cluster.api.apply([{ kind: 'policy', retention: { archive: 'off' } }]);
  expect((await json(['replay', 'verify', '--strict'])).unchecked).toEqual([]);
}, 300_000);

it('takes a dump back in place, and an agent that was ahead notices although the log has outgrown it', async () => {
  await pgDump('berth.dump', 'custom');
  await pgDump('berth.sql', 'plain');
  await pgDump('foreign.dump', 'custom', '--table=api_tokens');
  const lostPid = await runService('lost');
  await agent.stop();
  const seen = (await cluster.events()).length;
  await cluster.launcher.stop();

  expect(await cluster.berth(['restore', 'berth.dump'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Add --replace'),
  });
  const { position, replaced } = await json(['restore', 'berth.dump', '--replace']);
  expect(position).toBeLessThan(seen);
  await cluster.up();
  for (let serial = 0; serial < seen - position; serial++) {
    await cluster.api.apply([{ kind: 'profile', name: `filler-${serial}` }]);
  }
  expect((await cluster.events()).length).toBeGreaterThan(seen);

  agent = startAgent();
  await until('the lost service to stop', () => !isAlive(lostPid));
  await runJob('again');
  expect(await cluster.api.list('services')).toMatchObject([{ id: 'kept', running: 1 }]);
  // What was moved aside is a data directory, and a stopped one can be backed up.
  const aside = await json(['backup', 'aside.backup'], { env: { BERTH_DATA: replaced } });
  expect(aside.position).toBeGreaterThanOrEqual(seen);
});

it('says which files of the archive a backup lacks', async () => {
  const [name] = readdirSync(join(cluster.directory, 'archive'));
  const file = join(cluster.directory, 'archive', name);
  renameSync(file, inFolder(name));
  writeFileSync(file, 'damaged');
  const { code, stdout, stderr } = await cluster.berth(['backup', 'partial.backup', '--json']);
  renameSync(inFolder(name), file);

  expect([code, JSON.parse(stdout).missing]).toEqual([1, [name]]);
  expect(stderr).toContain(`lacks 1 file of the archive, of which no whole copy was found:\n  ${name}`);
});

it('says what to use for a PostgreSQL of your own, and leaves no file where it cannot back up', async () => {
  const own = { env: { BERTH_DATABASE_URL: cluster.connection.database } };
  const answers = await Promise.all([
    cluster.berth(['backup', 'none.backup'], own),
    cluster.berth(['restore', 'berth.backup'], own),
    cluster.berth(['backup', 'none.backup'], { env: { BERTH_DATA: 'nowhere' } }),
    cluster.berth(['backup', 'nowhere/none.backup']),
  ]);

  expect(answers).toMatchObject(
    ['with pg_dump', 'with pg_restore', 'holds no database', 'cannot be written: no such file'].map((words) => ({
      code: 2,
      stderr: expect.stringContaining(words),
    })),
  );
  expect(readdirSync(cluster.folder).filter((name) => /^(none|nowhere)/.test(name))).toEqual([]);
});

it('replaces an earlier backup or an empty file, and no other', async () => {
  const joinFile = readFileSync(inFolder('n2.json'), 'utf8');
  writeFileSync(inFolder('empty.backup'), '');

  const answers = await Promise.all(
    ['partial.backup', 'empty.backup', 'n2.json'].map((file) => cluster.berth(['backup', file])),
  );

  expect(answers).toMatchObject([
    { code: 0 },
    { code: 0 },
    { code: 2, stderr: expect.stringContaining('not a backup') },
  ]);
  expect(readFileSync(inFolder('n2.json'), 'utf8')).toBe(joinFile);
});

const whole = (file = 'berth.backup') => readFileSync(inFolder(file));

/** A file with a sound checksum, as a faulty writer might make it. */
function naming(path: string) {
  const text = `${whole().toString().split('\n', 1)[0]}\n${JSON.stringify({ path, bytes: 1 })}\nx`;
  return `${text}{"sha256":"${createHash('sha256').update(text).digest('hex')}"}\n`;
}

it.each<[string, () => string | Buffer, string]>([
  ['an empty file', () => '', 'is empty'],
  ['a foreign file', () => 'kind: job\n', 'is neither a backup'],
  ['an export', () => '{"format":"berth-log","version":1}\n', '`berth log import`'],
  ['a cut backup', () => whole().subarray(0, 9000), 'is cut'],
  ['a backup without its checksum', () => whole().subarray(0, -78), 'is cut'],
  ['a changed backup', () => whole().fill('changed', 1000, 1007), 'does not match its checksum'],
  ['a later version', () => '{"format":"berth-backup","version":2}\n', 'version 2, and this release reads up to'],
  ['a path above the directory', () => naming('../escaped'), 'which no backup holds'],
  ['such a path behind a known folder', () => naming('tls/../../../escaped'), 'which no backup holds'],
  ['an absolute path', () => naming(inFolder('escaped')), 'which no backup holds'],
  ['a cut dump of SQL', () => whole('berth.sql').subarray(0, 9000), 'is cut'],
  ['a dump of something else', () => whole('foreign.dump'), 'holds no log of Berth'],
])('refuses %s, and makes nothing', async (_, content, words) => {
  writeFileSync(inFolder('bad'), content());
  const { code, stderr } = await cluster.berth(['restore', 'bad'], { env: { BERTH_DATA: 'empty' } });

  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
  expect(['empty', 'escaped'].filter((name) => existsSync(inFolder(name)))).toEqual([]);
});

it('restores a dump of SQL from a pipe, and keeps the cluster as it was when a dump turns out to be cut', async () => {
  const env = { BERTH_DATA: inFolder('plain') };
  const restored = await json(['restore', '-'], { env, input: whole('berth.sql').toString() });
  expect(restored).toMatchObject({ newSettings: true, missing: [] });

  writeFileSync(inFolder('bad'), whole('berth.dump').subarray(0, -200));
  const [names, { ino }] = [readdirSync(env.BERTH_DATA), statSync(inFolder('plain', 'postgres'))];
  expect(await cluster.berth(['restore', 'bad', '--replace'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('could not be loaded'),
  });
  expect([readdirSync(env.BERTH_DATA), statSync(inFolder('plain', 'postgres')).ino]).toEqual([names, ino]);

  writeFileSync(inFolder('plain', 'restore-unfinished'), '');
  expect(await cluster.berth(['up', '--port', '0'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('was cut short'),
  });
});

it('carries the database to a later major version of PostgreSQL', async ({ skip }) => {
  const next = findOnPath('postgres-next');
  const version = next && Number(/ (\d+)/.exec(execFileSync(next, ['--version'], { encoding: 'utf8' }))![1]);
  const present = storedPostgresVersion(cluster.directory)!;
  skip(!version || version <= present, 'PATH has no later PostgreSQL as postgres-next, which .ci/tools gets');
  const env = { PATH: `${process.env.PATH}${delimiter}${dirname(next!)}` };
  const jobs = await cluster.api.list('jobs');
  await cluster.launcher.stop();

  await json(['backup', 'old.backup']);
  const { replaced } = await json(['restore', 'old.backup', '--replace', '--postgres', String(version)], { env });
  expect(storedPostgresVersion(replaced)).toBe(present);
  const { output } = cluster.spawn(['up', ...LISTEN, '--no-agent'], { env });
  await until('berth up', () => output.stderr.includes('Berth is up'));

  const database = openDatabase(cluster.connection.database);
  const [{ server_version }] = await database.sql`show server_version`.finally(() => database.close());
  expect(parseInt(server_version)).toBe(version);
  expect(await cluster.api.list('jobs')).toEqual(jobs);
  await runJob('upgraded');
  await json(['backup', 'new.backup'], { env });
  const back = ['restore', 'new.backup', '--postgres', String(present)];
  expect(await cluster.berth(back, { env: { BERTH_DATA: 'empty' } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`must be ${version} or later`),
  });
});
