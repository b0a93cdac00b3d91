import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getServerPrograms, renewClusterFile, serverUrls, startLocalServers, Supervisor } from '@berth/launcher';
import postgres from 'postgres';

export interface Servers {
  databaseUrl: string;
  natsUrl: string;
  stop(): Promise<void>;
}

/** An empty PostgreSQL and an empty nats-server: in containers where an engine answers, and as processes otherwise. */
export async function startServers(): Promise<Servers> {
  return (await containerEngineAnswers()) ? startContainers() : startProcesses();
}

/** Makes another empty database on the same server, and returns its URL. */
export async function freshDatabase(databaseUrl: string): Promise<string> {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const sql = postgres(databaseUrl, { max: 1 });
  try {
    await sql`create database ${sql(name)}`;
  } finally {
    await sql.end();
  }
  return Object.assign(new URL(databaseUrl), { pathname: name }).href;
}

/** Asks the client, which answers at once. The search that testcontainers makes takes seconds to fail. */
function containerEngineAnswers(): Promise<boolean> {
  return promisify(execFile)('docker', ['version'], { timeout: 3000 }).then(
    () => true,
    () => false,
  );
}

async function startContainers(): Promise<Servers> {
  const { PostgreSqlContainer } = await import('@testcontainers/postgresql');
  const { NatsContainer } = await import('@testcontainers/nats');
  const [database, nats] = await Promise.all([
    new PostgreSqlContainer('postgres:15-alpine').withCommand(['postgres', '-c', 'jit=off']).start(),
    new NatsContainer('nats:2.9-alpine').withJetStream().start(),
  ]);
  const { user, pass, servers } = nats.getConnectionOptions();
  return {
    databaseUrl: database.getConnectionUri(),
    natsUrl: `nats://${user}:${pass}@${servers}`,
    stop: async () => void (await Promise.all([database.stop(), nats.stop()])),
  };
}

async function startProcesses(): Promise<Servers> {
  const directory = await mkdtemp(join(tmpdir(), 'berth-servers-'));
  const supervisor = await Supervisor.claim(directory);
  const stop = async () => {
    await supervisor.stop();
    await rm(directory, { recursive: true, force: true });
  };
  try {
    const programs = await getServerPrograms(directory, {}, { say: console.error, confirm: async () => false });
    const cluster = await renewClusterFile(directory, 0);
    await startLocalServers(supervisor, programs, cluster);
    return { ...serverUrls(cluster), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
