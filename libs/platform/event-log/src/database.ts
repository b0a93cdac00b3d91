import { Kysely } from 'kysely';
import { PostgresJSDialect } from 'kysely-postgres-js';
import postgres from 'postgres';
import type { Tables } from './tables';

const INT8 = 20;

export interface Database {
  /** Typed queries. */
  db: Kysely<Tables>;
  /** The driver, for function calls and notifications. */
  sql: postgres.Sql;
  close(): Promise<void>;
}

/** Connects on the first query, and again after every failure. */
export function openDatabase(url: string): Database {
  const sql = postgres(url, {
    max: 4,
    connect_timeout: 10,
    // The driver's own back-off grows to 20 s, which would outlast a restart of the server.
    backoff: (attempt) => Math.min(attempt * 0.1, 1),
    onnotice: () => undefined,
    connection: { application_name: 'berth' },
    // Positions stay far below 2^53.
    types: { int8: { to: INT8, from: [INT8], serialize: String, parse: Number } },
  });
  const db = new Kysely<Tables>({ dialect: new PostgresJSDialect({ postgres: sql }) });
  return { db, sql, close: () => sql.end({ timeout: 2 }) };
}
