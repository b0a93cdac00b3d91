import { EventLog, Lease, migrate, openDatabase, readCheckpoint, writeViews, type Database } from '@berth/event-log';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { freshDatabase, startServers, type Servers } from '../../support/servers';
import { outcomeOf } from '../../support/simulated-nodes';

let servers: Servers, url: string, database: Database, log: EventLog;

beforeAll(async () => void (servers = await startServers()));
afterAll(() => servers.stop());
beforeEach(async () => {
  url = await freshDatabase(servers.databaseUrl);
  database = openDatabase(url);
  await migrate(database);
  log = new EventLog(database);
});
afterEach(() => database.close());

const started = (node, id) => ({ type: 'berth.run.started', source: 'test', node, id, data: { runId: 'r' } }) as const;
const finished = (node, id, runId) =>
  ({ type: 'berth.run.finished', source: 'test', node, id, data: outcomeOf({ runId, workload: 'w' }) }) as const;
const decision = {
  type: 'berth.node.suspected',
  source: 'berth/placement',
  data: { node: 'n1', reason: { code: 'c', message: 'm' } },
} as const;
const everything = () => log.read({ after: 1, limit: 10_000 });

describe('the log', () => {
  it('begins with its own id', async () => {
    const { logId } = await log.head();
    expect(await log.read({ after: 0, limit: 9 })).toMatchObject([
      { position: 1, id: `${logId}-1`, type: 'berth.log.identified', data: { logId } },
    ]);
  });

  it('shows a follower no gap and no step back in time, while others append and fail', async () => {
    const writers = Array.from({ length: 4 }, () => openDatabase(url));
    const writing = writers.map(async (writer, node) => {
      for (let batch = 0; batch < 40; batch++) {
        const entries = [0, 1, 2].map((index) => started(`n${node}`, `${batch}-${index}`));
        await new EventLog(writer).append(entries);
        await expect(
          new EventLog(writer).append([started(`n${node}`, `${batch}`), { ...decision, source: null }]),
        ).rejects.toThrow();
      }
      await writer.close();
    });
    const seen = [];
    while (seen.length < 480) seen.push(...(await log.read({ after: seen.at(-1)?.position ?? 1, limit: 50 })));
    await Promise.all(writing);

    expect(seen.map(({ position }) => position)).toEqual(seen.map((_, index) => index + 2));
    expect(seen.map(({ timeMs }) => timeMs)).toEqual(seen.map(({ timeMs }) => timeMs).sort((a, b) => a - b));
  });

  it('keeps one report for each id and one outcome for each run, node by node', async () => {
    await log.append([
      started('a', '1'),
      started('b', '1'),
      started('a', '1'),
      finished('a', '2', 'r'),
      finished('a', '3', 'r'),
    ]);
    await log.append([started('a', '1'), finished('a', '4', 'r'), finished('b', '4', 'r')]);

    expect((await everything()).map(({ position, node, id }) => `${position} ${node} ${id}`)).toEqual([
      '2 a 1',
      '3 b 1',
      '4 a 2',
      '5 b 4',
    ]);
    expect([await log.withOutcome('b', ['r', 's'], 5), await log.withOutcome('b', ['r'], 4)]).toEqual([['r'], []]);
  });

  it('tells apart two reports whose keys have the same hash', async () => {
    const [{ one, other }] = await database.sql`
      select min(n)::text as one, max(n)::text as other from generate_series(1, 200000) as n
      group by hashtext('a/' || n) having count(*) > 1 limit 1`;
    await log.append([finished('a', one, one)]);
    expect(await log.withOutcome('a', [other], Infinity)).toEqual([]);
    expect(await log.append([finished('a', other, other)])).toMatchObject({ count: 1 });
  });

  it('looks each outcome up in the index, however many are asked for', async () => {
    await database.sql`
      insert into events (position, recorded_at, schema_version, id, source, type, outcome_key)
      select 1 + n, now(), 1, n, 'test', 'berth.run.finished', 'a/r' || n from generate_series(1, 5000) as n`;
    await database.sql`analyze events`;
    const runIds = Array.from({ length: 400 }, (_, index) => `r${4801 + index}`);

    // A connection hands in its counts as it closes.
    const asking = openDatabase(url);
    expect(await new EventLog(asking).withOutcome('a', runIds, Infinity)).toEqual(runIds.slice(0, 200));
    await asking.close();

    await expect
      .poll(
        () => database.sql`select idx_scan::int from pg_stat_user_indexes where indexrelname = 'events_outcome_key'`,
      )
      .toEqual([{ idx_scan: 400 }]);
  });

  it('reads a report as the release stored it, and knows it when it comes again', async () => {
    const report = { ...finished('a', 'x/1', 'r'), source: 'berth/node/a' };
    const released = [{ ...report, version: 1, report_key: 'a/x/1', outcome_key: 'a/r' }];
    await database.sql`select append_events(${JSON.stringify(released)}::text::jsonb, null, null)`;
    const other = { ...report, node: 'b', source: 'berth/node/b' };

    await log.append([started('a', 'x/1'), finished('a', '2', 'r'), other]);
    expect(await everything()).toMatchObject([report, other]);
  });

  it('finds an assign, and guards against it, whether it is packed, too long for that or takes a volume', async () => {
    const extras = [{}, { command: ['x'.repeat(5000)] }, { keeps: { id: 'v', exists: false } }];
    const assigns = extras.map((more, index) => {
      const data = { runId: `w-log-${index}`, node: `n${index}`, workload: 'w', ...more };
      return { type: 'berth.run.assigned', source: 'berth/placement', data } as const;
    });
    await log.append(assigns);
    const guarded = async (data) =>
      (await log.appendUnless([], { after: 1, conflicts: [{ type: 'berth.run.assigned', data }] })).status;

    for (const { data } of assigns) {
      expect((await log.assignOf(data.runId)).data).toEqual(data);
      expect(await guarded({ node: data.node })).toBe('conflict');
    }
    expect(await log.assignOf('w-other-0')).toBeUndefined();
    expect([await guarded({ keeps: { id: 'v' } }), await guarded({ node: 'n9' })]).toEqual(['conflict', 'appended']);
  });

  it('refuses a database that a later release has migrated', async () => {
    await database.sql`insert into kysely_migration values ('9999-future', '')`;
    await expect(migrate(database)).rejects.toThrow('written by a newer Berth');
  });
});

describe('fencing', () => {
  const settled = { position: 0, nowMs: 0 };
  const decide = (epoch, previous, nowMs = 0) =>
    log.append([decision, decision], {
      writer: {
        service: 'placement',
        epoch,
        previous,
        batch: { position: 1, nowMs, version: 1, size: 2, full: false, settled },
      },
    });

  it('refuses a batch that is sent again, and links each decision to the one before', async () => {
    const epoch = await new Lease(database, 'placement', 'a').claim(60_000);

    expect(await decide(epoch, 0)).toEqual({ status: 'appended', count: 2, position: 3 });
    expect(await decide(epoch, 0)).toEqual({ status: 'fenced' });
    await log.append([started('a', '1')]);
    await decide(epoch, 3);
    expect((await everything()).map(({ previous, batch }) => [previous, batch?.service])).toEqual([
      [0, 'placement'],
      [2, undefined],
      [undefined, undefined],
      [3, 'placement'],
      [5, undefined],
    ]);
  });

  it('refuses a leader whose lease another has taken', async () => {
    const [first, second] = ['a', 'b'].map((holder) => new Lease(database, 'placement', holder));
    const epoch = await first.claim(60_000);
    expect([await second.claim(60_000), await first.claim(-1)]).toEqual([undefined, epoch]);

    expect(await second.claim(60_000)).toBe(epoch + 1);
    expect(await decide(epoch, 0)).toEqual({ status: 'fenced' });
    expect(await log.append([decision], { writer: { service: 'placement', epoch } })).toEqual({ status: 'fenced' });
    expect(await everything()).toEqual([]);
  });

  it('takes no cursor from a relay of another log, or of decisions that a restore has lost', async () => {
    const lease = new Lease(database, 'placement', 'a');
    await decide(await lease.claim(60_000), 0);
    const { logId } = await log.head();

    await lease.markRelayed(9, logId);
    await lease.markRelayed(3, 'another');
    expect(await lease.cursors()).toEqual({ decided: 3, relayed: 0 });
    await lease.markRelayed(3, logId);
    expect(await lease.cursors()).toEqual({ decided: 3, relayed: 3 });
  });

  it('keeps the batch of a released leader that outlives the migration', async () => {
    const epoch = await new Lease(database, 'placement', 'a').claim(60_000);
    const batch = { position: 1, nowMs: 0, version: 1, size: 1, full: false, settled };
    const drafts = JSON.stringify([{ ...decision, version: 1 }]);
    const writer = JSON.stringify({ service: 'placement', epoch, previous: 0, batch });

    await database.sql`select append_events(${drafts}::text::jsonb, ${writer}::text::jsonb, null)`;
    expect(await everything()).toMatchObject([{ batch: { ...batch, service: 'placement' } }]);
  });

  it('records no decision before the time that it was decided at', async () => {
    const aheadMs = Date.now() + 3_600_123;
    await decide(await new Lease(database, 'placement', 'a').claim(60_000), 0, aheadMs);
    await log.append([started('a', '1')]);
    expect((await everything()).map(({ timeMs }) => timeMs)).toEqual([aheadMs, aheadMs, aheadMs]);
  });
});

it('moves a read model and its checkpoint together, and never back or over a gap', async () => {
  const write = (from, to, status) =>
    writeViews(database, 'sizing', { from, to }, [
      { model: 'profiles', key: 'p', position: 1, view: status && { id: 'p', status } },
    ]);
  const stored = async () => [
    await readCheckpoint(database, 'sizing'),
    (await database.sql`select status from profiles`)[0]?.status,
  ];

  expect([await write(0, 10, 'auto'), await write(0, 8, 'off'), await write(12, 20, 'off')]).toEqual([
    true,
    false,
    false,
  ]);
  expect(await stored()).toEqual([10, 'auto']);
  await write(5, 11, undefined);
  expect(await stored()).toEqual([11, undefined]);
});
