import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { start as startApi } from '@berth/api';
import { connectBus } from '@berth/bus';
import { DECISIONS_STREAM, MiB, REPORTS_STREAM } from '@berth/contracts';
import { findOnPath, getServerPrograms, LOOPBACK, postgresAccount } from '@berth/launcher';
import { start } from '@berth/placement-app';
import { afterAll, beforeAll, describe, it } from 'vitest';
import { Servers } from '../faults/servers';

const servers = new Servers();
let natsProgram: string;

/** Starts a program on a free port, with settings that may name that port. */
async function serve(name: string, spec, settings: (port: number) => string): Promise<number> {
  const [port, cwd] = [await servers.freePort(), join(servers.folder, name)];
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'settings'), settings(port));
  await servers.add({ name, ...spec, options: { ...spec.options, cwd } }).start();
  return port;
}

async function natsWith(name: string, settings: string): Promise<string> {
  const spec = { command: natsProgram, args: ['--config', 'settings'], readyLine: /Server is ready/ };
  return `nats://me:secret@${LOOPBACK}:${await serve(name, spec, (port) => `listen: "${LOOPBACK}:${port}"\n${settings}`)}`;
}

beforeAll(async () => {
  await Promise.all([servers.startPostgres(), servers.startNats()]);
  ({ nats: natsProgram } = await getServerPrograms(
    servers.folder,
    {},
    { say: console.error, confirm: async () => false },
  ));
});
afterAll(() => servers.stop());

// A cluster without a quorum may be silent, and the other tests use the time until the request runs out.
describe.concurrent('a service on servers that are set up otherwise', () => {
  const JETSTREAM = 'jetstream { store_dir: store }';
  const account = (jetstream: string) =>
    `${JETSTREAM}\naccounts { a { users: [{user: me, password: secret}], ${jetstream} } }`;
  const startOn = (natsUrl: string) => start({ databaseUrl: servers.databaseUrl(), natsUrl });
  const unreachable = (message: RegExp) => (error) => error.name === 'UnreachableError' && message.test(error.message);

  it('says that a cluster has no quorum', async ({ expect }) => {
    const [own, absent] = [await servers.freePort(), await servers.freePort()];
    const cluster = `cluster { name: trio, listen: "${LOOPBACK}:${own}", routes: ["nats://${LOOPBACK}:${absent}"] }`;
    const url = await natsWith('alone', `server_name: alone\n${JETSTREAM}\n${cluster}`);
    await expect(startOn(url)).rejects.toSatisfy(
      unreachable(/The cluster trio may have no quorum\. Start more than half/),
    );
  });

  it.for([
    ['off', '', /JetStream turned off.*\nStart nats-server with --jetstream/],
    ['off-for-the-account', account(''), /JetStream turned off.*\n.*`jetstream: enabled`/],
    [
      'limited-to-one-stream',
      account('jetstream { max_streams: 1 }'),
      /maximum number of streams.*\nCheck that the account/,
    ],
  ] as const)('says what to do about a JetStream that is %s', async ([name, settings, message], { expect }) => {
    await expect(startOn(await natsWith(name, settings))).rejects.toSatisfy(unreachable(message));
  });

  it.for([
    ['max_file: 80MB', 10 * MiB],
    ['disk_max_stream_bytes: 4MB', 4 * MiB],
  ] as const)('gives its streams the max_bytes that an account with %s demands', async ([limit, bytes], { expect }) => {
    const url = await natsWith(`bounded-${bytes}`, account(`jetstream { max_bytes_required: true, ${limit} }`));
    await (await startOn(url)).stop();

    const bus = await connectBus(url);
    const streams = await (
      await bus.jetstreamManager()
    ).streams
      .list()
      .next()
      .finally(() => bus.close());
    expect(streams).toMatchObject(
      [DECISIONS_STREAM, REPORTS_STREAM].map((name) => ({ config: { name, max_bytes: bytes } })),
    );
  });

  it('works through PgBouncer in session mode, and refuses its other modes', async ({ expect, skip }) => {
    const installed = findOnPath('pgbouncer');
    skip(!installed, 'pgbouncer is not in PATH');
    // It refuses to run as root, and PostgreSQL's account may be unable to enter the folder that it lies in.
    const command = join(servers.folder, 'pgbouncer-program');
    copyFileSync(installed, command);
    const direct = new URL(servers.databaseUrl());
    const target = `host=${LOOPBACK} port=${direct.port} dbname=postgres user=berth password=${direct.password}`;
    const options = postgresAccount(servers.databases[0].store);
    const port = await serve('pgbouncer', { command, args: ['settings'], options, readyLine: /process up/ }, (port) =>
      [
        '[databases]',
        ...['session', 'transaction', 'statement'].map((mode) => `${mode} = ${target} pool_mode=${mode}`),
        ...[
          '[pgbouncer]',
          `listen_addr = ${LOOPBACK}`,
          `listen_port = ${port}`,
          'unix_socket_dir =',
          'auth_type = any',
        ],
      ].join('\n'),
    );
    const through = (mode: string) => ({
      databaseUrl: `postgres://berth@${LOOPBACK}:${port}/${mode}`,
      natsUrl: servers.natsUrl,
    });

    await (await start(through('session'))).stop();
    const refusal = /is a pooler in transaction or statement mode.*\n.*pool_mode=session/;
    await expect(start(through('transaction'))).rejects.toThrow(refusal);
    await expect(start(through('statement'))).rejects.toThrow(refusal);
    await expect(startApi({ ...through('transaction'), host: LOOPBACK, port: 0 })).rejects.toThrow(refusal);
  });
});
