import { setTimeout as sleep } from 'node:timers/promises';
import { openDatabase } from '@berth/event-log';
import { sql } from 'kysely';
import postgres from 'postgres';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startServers } from '../support/servers';

let servers: Awaited<ReturnType<typeof startServers>>;
beforeAll(async () => {
  servers = await startServers();
});
afterAll(() => servers.stop());

it('opens another connection for a query that is held up by a blocked one', async () => {
  const database = openDatabase(servers.databaseUrl);
  onTestFinished(() => database.close());

  const { blocked, passing } = await database.session(async (db) => {
    await sql`select pg_advisory_lock(1)`.execute(db);
    const blocked = database.sql`select pg_advisory_xact_lock(1), pg_backend_pid() as pid`.execute();
    return { blocked, passing: await database.sql`select pg_backend_pid() as pid` };
  });

  expect((await blocked)[0].pid).not.toBe(passing[0].pid);
});

it('answers or fails every query while connections are cut, and then works again', async () => {
  const database = openDatabase(servers.databaseUrl);
  const admin = postgres(servers.databaseUrl, { max: 1 });
  onTestFinished(() => Promise.all([database.close(), admin.end()]).then(() => undefined));
  const ask = () => sql`select 1 as one from pg_sleep(0.005)`.execute(database.db);

  const tally = { open: 0, failed: 0 };
  for (let round = 0; round < 20; round++) {
    for (let query = 0; query < 12; query++) {
      tally.open++;
      ask()
        .catch(() => tally.failed++)
        .finally(() => tally.open--);
    }
    await sleep(round * 5);
    await admin`select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'berth'`;
  }

  await expect.poll(() => tally.open).toBe(0);
  expect(tally.failed).toBeGreaterThan(0);
  await expect.poll(async () => (await ask()).rows).toEqual([{ one: 1 }]);
});

it('fails a transaction whose connection is cut, and runs none of its later statements', async () => {
  const database = openDatabase(servers.databaseUrl);
  onTestFinished(() => database.close());
  await database.sql`create table notes (note text)`;
  const late = [];

  const session = database.session((db) =>
    db.transaction().execute(async (trx) => {
      const { rows } = await sql`insert into notes values ('early') returning pg_backend_pid() as pid`.execute(trx);
      await database.sql`select pg_terminate_backend(${rows[0].pid}, 30000)`;
      while (late.length < 3)
        late.push(await sql`insert into notes values ('late')`.execute(trx).catch(() => 'failed'));
    }),
  );

  await expect(session).rejects.toThrow();
  await expect.poll(() => late).toEqual(['failed', 'failed', 'failed']);
  expect(await database.sql`select from notes`).toHaveLength(0);
});
