import { Kysely } from 'kysely';
import { PostgresJSDialect } from 'kysely-postgres-js';
import postgres from 'postgres';
import type { Tables } from './tables';

const INT8 = 20;

export interface Database {
  /** Typed queries, each of which stands alone. */
  db: Kysely<Tables>;
  /** The driver, for function calls and notifications. */
  sql: postgres.Sql;
  /** Lends a connection of its own, for work that needs a transaction. */
  session<T>(work: (db: Kysely<Tables>) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Connects on the first query, and again after every failure. */
export function openDatabase(url: string): Database {
  const options = {
    connect_timeout: 10,
    // The driver's own back-off grows to 20 s, which would outlast a restart of the server.
    backoff: (attempt: number) => Math.min(attempt * 0.1, 1),
    onnotice: () => undefined,
    connection: { application_name: 'berth' },
    // Positions stay far below 2^53.
    types: { int8: { to: INT8, from: [INT8], serialize: String, parse: Number } },
  };
  // The driver throws past every caller if a connection is cut while it fetches the array types, which no query uses.
  const sql = postgres(url, { ...options, max: 4, fetch_types: false });
  return {
    db: typed(withoutReserving(sql)),
    sql,
    async session(work) {
      const own = postgres(url, { ...options, max: 1 });
      try {
        return await work(typed(own));
      } finally {
        await own.end({ timeout: 2 });
      }
    },
    close: () => sql.end({ timeout: 2 }),
  };
}

function typed(sql: postgres.Sql): Kysely<Tables> {
  return new Kysely<Tables>({ dialect: new PostgresJSDialect({ postgres: sql }) });
}

/**
 * Kysely reserves a connection for each query. When one is cut, the driver forgets a waiting reservation for ever, and
 * takes the dead connection back as an open one. The pool's own queries have neither fault.
 */
function withoutReserving(sql: postgres.Sql): postgres.Sql {
  const pool = { unsafe: sql.unsafe.bind(sql), release: () => undefined };
  return new Proxy(sql, {
    get: (target, key): unknown => (key === 'reserve' ? () => Promise.resolve(pool) : Reflect.get(target, key)),
  });
}
