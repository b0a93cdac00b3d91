import { InputError, messageOf, UnreachableError } from '@berth/contracts';
import {
  isDatabaseAway,
  migrate,
  openDatabase,
  requireSessions,
  schemaState,
  type Database,
  type SchemaState,
} from '@berth/event-log';
import { dataDirectory } from '@berth/files';
import { externalServers, readConnection } from '@berth/launcher';

const SERVERS = {
  database: { name: 'the database', variable: 'BERTH_DATABASE_URL' },
  nats: { name: 'the NATS server', variable: 'BERTH_NATS_URL' },
};

/** The server that its variable names, or else that of the `berth up` in `BERTH_DATA`. */
export function findServer(server: keyof typeof SERVERS): string {
  const { name, variable } = SERVERS[server];
  const url = externalServers()[`${server}Url`];
  if (url) return url;
  // The local cluster may well be another than the one that is meant.
  if (process.env.BERTH_API?.trim()) {
    throw new InputError({
      problem: `This command works on ${name}, which BERTH_API does not name.`,
      hint: `Set ${variable}, or unset BERTH_API to use ${name} of \`berth up\`.`,
    });
  }
  const local = readConnection();
  if (local) return local[server];
  throw new UnreachableError({
    problem: `No Berth is up in ${dataDirectory()}.`,
    hint: `Start one with \`berth up\`, or name another with BERTH_DATA or ${variable}.`,
  });
}

const NOT_CURRENT = {
  absent: { problem: 'This database holds no log of Berth.', hint: 'Check the name at the end of BERTH_DATABASE_URL.' },
  older: {
    problem: 'This database belongs to an earlier release, and this command does not upgrade it.',
    hint: 'Back it up with pg_dump, and start the cluster with this release first.',
  },
};

/**
 * Lends the database that `BERTH_DATABASE_URL` names, or else that of the `berth up` in `BERTH_DATA`. It is migrated
 * only from the states that are listed: a backup must not be of a log made on the spot, nor close the way back.
 */
export async function withDatabase<Result>(
  work: (database: Database) => Promise<Result>,
  migratesFrom: readonly SchemaState[] = [],
): Promise<Result> {
  const database = openDatabase(findServer('database'));
  let opened = false;
  try {
    await requireSessions(database);
    const state = await schemaState(database);
    if (migratesFrom.includes(state)) await migrate(database);
    else if (state !== 'current') throw new InputError(NOT_CURRENT[state]);
    opened = true;
    return await work(database);
  } catch (cause) {
    if (cause instanceof InputError || (opened && !isDatabaseAway(cause))) throw cause;
    const problem = `PostgreSQL ${opened ? 'could not go on' : 'did not let Berth in'}: ${messageOf(cause)}.`;
    const hint = opened
      ? 'Put that right, and run the command again.'
      : 'Check that Berth is up, or BERTH_DATABASE_URL.';
    throw new UnreachableError({ problem, hint }, { cause });
  } finally {
    await database.close();
  }
}
