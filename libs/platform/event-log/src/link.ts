import { Socket } from 'node:net';
import { messageOf } from '@berth/contracts';
import postgres from 'postgres';
import { describeAddress, socketPathOf, type Address, type DatabaseSettings } from './connecting/database-url';
import { connectionError, dial, TLS_FAILED, TLS_NOT_OFFERED, type Route } from './connecting/dial';
import { GrowingPool, MAX_CONNECTIONS } from './connecting/growing-pool';
import { passwordIn } from './connecting/password-file';

const INT8 = 20;
const SILENT_BEATS = 5;
const BEAT_EVERY_MS = 1000;
/** Other answers show that the server lives, so only one beat in so many then tries the watching connection. */
const LIVELY_BEATS = 10;
/** A busy pooler may lend a client the same session twice by chance, but hardly this often. */
const SESSION_CHECKS = 8;
/** PostgreSQL's code for a login that `pg_hba.conf` does not allow. */
const LOGIN_NOT_ALLOWED = '28000';

type DriverOptions = postgres.Options<Record<string, postgres.PostgresType>> & {
  onnotify?: (channel: string, payload: string) => void;
};

function codeOf(error: unknown): string | undefined {
  return (error as { code?: string }).code;
}

/**
 * All of a process's connections to the primary, which fail together. One of them carries a pulse, so that a server
 * that is frozen or has vanished fails every query within seconds, while a query that is merely slow may take its time.
 * A link that has failed is never used again, because the driver's connections do not recover from every kind of cut.
 */
export class Link {
  readonly pool: GrowingPool;
  /** Carries the pulse and the notifications. */
  readonly watch: postgres.Sql;
  private readonly failure = new AbortController();
  private readonly sockets = new Set<Socket>();
  private readonly primary: Promise<Route>;
  private readonly pulse = setInterval(() => this.beat(), BEAT_EVERY_MS).unref();
  private unansweredBeats = 0;
  private beats = 0;
  private bytesRead = 0;

  constructor(
    private readonly settings: DatabaseSettings,
    onnotify?: DriverOptions['onnotify'],
  ) {
    const [first, ...others] = settings.addresses;
    this.primary = (others.length > 0 ? this.findPrimary() : this.routeTo(first)).catch((error: unknown) => {
      this.fail(error);
      return first;
    });
    this.pool = new GrowingPool(this.open({ max: MAX_CONNECTIONS }), this.failed);
    this.watch = this.openVital({ onnotify });
    this.beat();
  }

  /** Aborted, with the cause, once the link has failed. */
  get failed(): AbortSignal {
    return this.failure.signal;
  }

  /** One connection, whose end is the end of the link. */
  openVital(options: DriverOptions = {}): postgres.Sql {
    const onclose = (): void => this.fail(connectionError('the connection was closed'));
    return this.open({ ...options, max: 1, max_lifetime: null, onclose });
  }

  /** False behind a pooler that lends a session for one transaction: it changes, or another connection gets it too. */
  async keepsSessions(): Promise<boolean> {
    // Such a pooler would lose a prepared statement.
    const sessionOf = async (sql: postgres.Sql): Promise<number> =>
      (await sql.unsafe<[{ pid: number }]>('select pg_backend_pid() as pid'))[0].pid;
    const own = await sessionOf(this.watch);
    for (let check = 0; check < SESSION_CHECKS; check++) {
      if ((await sessionOf(this.pool.sql)) === own || (await sessionOf(this.watch)) !== own) return false;
    }
    return true;
  }

  /** Fails every query that is under way or waiting. One that was sent may still be committed. */
  fail(cause: unknown): void {
    clearInterval(this.pulse);
    this.failure.abort(cause);
    for (const socket of this.sockets) socket.destroy();
  }

  async close(): Promise<void> {
    if (!this.failed.aborted) await this.pool.end(2);
    await this.watch.end({ timeout: 0 });
    this.fail(connectionError('the connection was closed'));
  }

  /** Connections by another `route` than the primary's may fail alone. */
  private open(options: DriverOptions, route?: Route): postgres.Sql {
    const { driverUrl, addresses, user, database, password, passwordFile } = this.settings;
    const sql: postgres.Sql = postgres(driverUrl, {
      // Given several hosts, the driver would try them for ever, without a pause. Given text, it splits it at ":".
      host: [addresses[0].host] as unknown as string,
      port: [addresses[0].port] as unknown as number,
      user,
      database,
      password: password ?? (async () => passwordIn(passwordFile, await (route ?? this.primary), sql.options)),
      // The socket has TLS already, where it should.
      ssl: false,
      socket: async () => {
        const socket = await this.connect(await (route ?? this.primary));
        return route ? socket : socket.on('error', (error) => this.fail(error));
      },
      connect_timeout: 10,
      keep_alive: 10,
      backoff: () => (this.failed.aborted ? 0 : 0.1),
      // The driver throws past every caller if a connection is cut while it fetches the array types.
      fetch_types: false,
      onnotice: () => undefined,
      connection: { application_name: 'berth' },
      // Positions stay far below 2^53.
      types: { int8: { to: INT8, from: [INT8], serialize: String, parse: Number } },
      ...options,
    } as DriverOptions);
    return sql;
  }

  /** Beats are counted rather than timed, so that this process's own stall is not held against the server. */
  private beat(): void {
    const readBefore = this.bytesRead;
    this.bytesRead = [...this.sockets].reduce((sum, socket) => sum + socket.bytesRead, 0);
    const lively = this.bytesRead > readBefore && ++this.beats % LIVELY_BEATS !== 0;
    if (lively && this.unansweredBeats === 0) return;
    if (this.unansweredBeats++ === 0) {
      this.watch.unsafe('select 1').then(
        () => (this.unansweredBeats = 0),
        (error: unknown) => this.fail(error),
      );
    } else if (this.unansweredBeats > SILENT_BEATS) {
      this.fail(connectionError(`no answer in ${(SILENT_BEATS * BEAT_EVERY_MS) / 1000} s`));
    }
  }

  /** Asks every server at once, so that one which is frozen delays nothing. */
  private async findPrimary(): Promise<Route> {
    const ask = async (address: Address): Promise<Route> => {
      const route = await this.routeTo(address);
      if ((await this.logIn(route)).replica) throw new Error(`${describeAddress(address)} is a replica`);
      return route;
    };
    try {
      return await Promise.any(this.settings.addresses.map(ask));
    } catch (error) {
      const causes = (error as { errors: Error[] }).errors.map(({ message }) => message);
      throw connectionError(`no server is the primary (${causes.join('; ')})`);
    }
  }

  /** Where TLS is optional, only a login shows whether it can be used: a server may offer it, and not to this user. */
  private async routeTo(address: Address): Promise<Route> {
    const { tls } = this.settings;
    if (!tls || socketPathOf(address)) return address;
    const secured = { ...address, tls };
    try {
      if (tls.optional) await this.logIn(secured);
      return secured;
    } catch (refusal) {
      const code = codeOf(refusal);
      if (code === TLS_NOT_OFFERED) return address;
      if (code !== TLS_FAILED && code !== LOGIN_NOT_ALLOWED && !code?.startsWith('ERR_SSL_')) throw refusal;
      await this.logIn(address).catch((error: unknown) => {
        throw connectionError(`${messageOf(refusal)}; and without TLS, ${messageOf(error)}`, codeOf(error));
      });
      return address;
    }
  }

  private async logIn(route: Route): Promise<{ replica: boolean }> {
    const sql = this.open({ max: 1 }, route);
    try {
      const [server] = await sql<[{ replica: boolean }]>`select pg_is_in_recovery() as replica`;
      return server;
    } finally {
      void sql.end({ timeout: 0 });
    }
  }

  private async connect(route: Route): Promise<Socket> {
    try {
      this.failed.throwIfAborted();
      for (const socket of this.sockets) if (socket.destroyed) this.sockets.delete(socket);
      return await dial(route, (socket) => this.sockets.add(socket));
    } catch (error) {
      // The driver gives up a waiting query only when a socket fails.
      const refused = new Socket();
      setImmediate(() => refused.destroy((this.failed.reason ?? error) as Error));
      return refused;
    }
  }
}
