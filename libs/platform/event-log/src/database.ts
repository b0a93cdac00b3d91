import { once } from 'node:events';
import { Kysely } from 'kysely';
import { PostgresJSDialect } from 'kysely-postgres-js';
import postgres from 'postgres';
import { describeAddress, parseDatabaseUrl } from './connecting/database-url';
import { Link } from './link';
import type { Tables } from './tables';

const RENEW_AFTER_MS = 1000;
/** PostgreSQL then ends the session, so that a client which is frozen or has vanished cannot keep its locks. */
const IDLE_TRANSACTION_LIMIT = '60s';

/** The socket's, the driver's and PostgreSQL's own. */
const AWAY_CODES = /^(E(CONN\w+|PIPE|TIMEDOUT|\w+UNREACH|NOTFOUND|AI_AGAIN)|CONNECT\w+|(08|28|53|57)\w{3}|25006)$/;

export interface Database {
  /** The hosts and ports in the URL, for messages. */
  address: string;
  /** Typed queries, each of which stands alone. */
  db: Kysely<Tables>;
  /** The driver, for function calls and notifications. */
  sql: postgres.Sql;
  /** Lends a connection of its own, for work that needs a transaction. */
  session<T>(work: (db: Kysely<Tables>) => Promise<T>): Promise<T>;
  /** Whether each connection stays with one session of the server, as notifications and locks need. */
  keepsSessions(): Promise<boolean>;
  close(): Promise<void>;
}

interface Listener {
  channel: string;
  onNotify: (payload: string) => void;
  /** Called whenever listening begins, since what was sent before is lost. */
  onListen?: () => void;
}

/**
 * Connects on the first query, and again after every failure. If the URL lists several hosts, as in
 * `postgres://USER:PASSWORD@a:5432,b:5432/berth`, it uses the one that is the primary at the time.
 */
export function openDatabase(url: string): Database {
  const settings = parseDatabaseUrl(url);
  const listeners: Listener[] = [];
  let link: Link | undefined;
  let closed = false;

  const notify = (channel: string, payload: string): void => {
    for (const listener of listeners) if (listener.channel === channel) listener.onNotify(payload);
  };
  const current = (): Link => {
    if (link && (closed || !link.failed.aborted)) return link;
    const fresh = (link = new Link(settings, notify));
    for (const listener of listeners) subscribe(fresh, listener).catch((error: unknown) => fresh.fail(error));
    // A process that only listens has no query to bring its link back.
    fresh.failed.addEventListener('abort', () => setTimeout(current, RENEW_AFTER_MS).unref());
    return fresh;
  };
  const listen = async (channel: string, onNotify: Listener['onNotify'], onListen?: () => void): Promise<void> => {
    const [listening, listener] = [current(), { channel, onNotify, onListen }];
    listeners.push(listener);
    await subscribe(listening, listener);
  };

  // Callers keep this one object, while the link behind it changes.
  const sql = new Proxy(postgres(settings.driverUrl), {
    apply: (_, self, args): unknown => Reflect.apply(current().pool.sql, self, args),
    get: (_, key): unknown => (key === 'listen' ? listen : Reflect.get(current().pool.sql, key)),
  });
  return {
    address: settings.addresses.map(describeAddress).join(','),
    db: typed(sql),
    sql,
    session: (work) => runSession(new Link(settings), work),
    keepsSessions: () => current().keepsSessions(),
    async close() {
      closed = true;
      await link?.close();
    },
  };
}

/** Whether an error says that the database is lost, stopping, starting, full, refusing logins or not the primary. */
export function isDatabaseAway(error: unknown): boolean {
  return error instanceof Error && 'code' in error && AWAY_CODES.test(String(error.code));
}

async function subscribe({ watch }: Link, { channel, onListen }: Listener): Promise<void> {
  await watch`listen ${watch(channel)}`;
  onListen?.();
}

/** A session has a link of its own, which fails with its one connection, so no statement can outlive its transaction. */
async function runSession<T>(link: Link, work: (db: Kysely<Tables>) => Promise<T>): Promise<T> {
  const own = link.openVital();
  // The driver never answers a query that it takes between a connection's error and its end.
  const failed = once(link.failed, 'abort').then(() => Promise.reject(link.failed.reason as Error));
  const run = async (): Promise<T> => {
    await own`select set_config('idle_in_transaction_session_timeout', ${IDLE_TRANSACTION_LIMIT}, false)`;
    return work(typed(own));
  };
  try {
    return await Promise.race([run(), failed]);
  } finally {
    await link.close();
  }
}

/**
 * Kysely reserves a connection for each query. When one is cut, the driver forgets a waiting reservation for ever, and
 * takes the dead connection back as an open one. The pool's own queries have neither fault.
 */
function typed(sql: postgres.Sql): Kysely<Tables> {
  const pool = { unsafe: (...query: Parameters<typeof sql.unsafe>) => sql.unsafe(...query), release: () => undefined };
  const withoutReserving = new Proxy(sql, {
    get: (_, key): unknown => (key === 'reserve' ? () => Promise.resolve(pool) : undefined),
  });
  return new Kysely<Tables>({ dialect: new PostgresJSDialect({ postgres: withoutReserving }) });
}
