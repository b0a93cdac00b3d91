import { InputError } from '@berth/contracts';
import { Migrator } from 'kysely';
import type { Database } from './database';
import * as log from './migrations/0001-log';
import * as readModels from './migrations/0002-read-models';
import * as archive from './migrations/0003-archive';
import * as stampedAppend from './migrations/0004-stamped-append';
import * as listFilters from './migrations/0005-list-filters';
import * as rungs from './migrations/0006-rungs';
import * as guardedAppend from './migrations/0007-guarded-append';
import * as logClock from './migrations/0008-log-clock';
import * as credentials from './migrations/0009-credentials';
import * as retention from './migrations/0010-retention';
import * as leaderTrouble from './migrations/0011-leader-trouble';
import * as advice from './migrations/0012-advice';
import * as teams from './migrations/0013-teams';
import * as members from './migrations/0014-members';
import * as schedules from './migrations/0015-schedules';
import * as runTokens from './migrations/0016-run-tokens';
import * as unixUsers from './migrations/0017-unix-users';
import * as attachments from './migrations/0018-attachments';
import * as volumes from './migrations/0019-volumes';
import * as webhooks from './migrations/0020-webhooks';
import * as queueHistory from './migrations/0021-queue-history';
import * as packedRows from './migrations/0022-packed-rows';
import * as ownWork from './migrations/0023-own-work';
import * as keyLookups from './migrations/0024-key-lookups';

/** A released migration never changes: add another. */
const migrations = {
  '0001-log': log,
  '0002-read-models': readModels,
  '0003-archive': archive,
  '0004-stamped-append': stampedAppend,
  '0005-list-filters': listFilters,
  '0006-rungs': rungs,
  '0007-guarded-append': guardedAppend,
  '0008-log-clock': logClock,
  '0009-credentials': credentials,
  '0010-retention': retention,
  '0011-leader-trouble': leaderTrouble,
  '0012-advice': advice,
  '0013-teams': teams,
  '0014-members': members,
  '0015-schedules': schedules,
  '0016-run-tokens': runTokens,
  '0017-unix-users': unixUsers,
  '0018-attachments': attachments,
  '0019-volumes': volumes,
  '0020-webhooks': webhooks,
  '0021-queue-history': queueHistory,
  '0022-packed-rows': packedRows,
  '0023-own-work': ownWork,
  '0024-key-lookups': keyLookups,
};

export type SchemaState = 'absent' | 'older' | 'current';

/** How a database stands to this release. One that a later release has changed is refused. */
export async function schemaState({ sql }: Database): Promise<SchemaState> {
  const [{ exists }] = await sql<[{ exists: boolean }]>`select to_regclass('kysely_migration') is not null as exists`;
  const applied = exists ? await sql<{ name: string }[]>`select name from kysely_migration` : [];

  const newer = applied.find(({ name }) => !Object.hasOwn(migrations, name));
  if (newer) {
    throw new InputError({
      problem: `This database was written by a newer Berth (it has the migration ${newer.name}).`,
      hint: 'Upgrade Berth, or use another database.',
    });
  }
  if (applied.length === 0) return 'absent';
  return applied.length === Object.keys(migrations).length ? 'current' : 'older';
}

/** Brings the schema up to date. Any number of processes may call it at once; only a pending migration takes a lock. */
export async function migrate(database: Database): Promise<void> {
  if ((await schemaState(database)) === 'current') return;

  const provider = { getMigrations: () => Promise.resolve(migrations) };
  const { error } = await database.session((db) => new Migrator({ db, provider }).migrateToLatest());
  if (error) throw error instanceof Error ? error : new Error('A migration failed.', { cause: error });
}
