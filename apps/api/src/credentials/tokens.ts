import { randomBytes } from 'node:crypto';
import { formatTime, SECOND_MS, type Identity, type IssuedToken } from '@berth/contracts';
import { uptimeJson, type Database } from '@berth/event-log';
import type { Logger } from '@berth/service-runtime';
import { ApiProblem } from '../http/problems';
import { draftsOf } from '../operator-events';
import { sha256 } from '../sha256';

/* This folder has the API's tokens, the list of all credentials, and the tickets that sign a browser in. */

export type Caller = Identity;

/** The operator whose token the API is started with. */
export const ADMIN: Caller = { name: 'admin', role: 'operator' };

const CHANNEL = 'berth_tokens';
const REVIEW_EVERY_MS = SECOND_MS;
/** The longest that a revoked token can outlive a lost notification. */
const TRUST_COPY_FOR_MS = 2 * SECOND_MS;
/** With no caller for this long, the copy is left to lapse. */
const IDLE_AFTER_MS = 10 * SECOND_MS;

interface Grant {
  caller: Caller;
  expiresAt: Date | null;
  /** The same moment, on this process's monotonic clock. */
  lapsesAtMs: number;
}

interface TokenRow extends Omit<Caller, 'team' | 'user'> {
  sha256: string;
  team: string | null;
  user: string | null;
  expiresAt: Date | null;
  leftMs: number | null;
}

function judge(grant: Grant | undefined): Caller | ApiProblem {
  if (!grant) return new ApiProblem('unauthorized', 'This cluster does not know the token.');
  const { caller, expiresAt, lapsesAtMs } = grant;
  if (!expiresAt || performance.now() < lapsesAtMs) return caller;
  const expired = `The token of ${caller.name} expired at ${expiresAt.toISOString()}.`;
  const flags = `${caller.team ? ` --team ${caller.team}` : ''}${caller.user ? ` --user ${caller.user}` : ''}`;
  const command = `berth token ${caller.role} ${caller.name}${flags}`;
  return new ApiProblem('unauthorized', `${expired} An operator can run \`${command}\` for a new one.`);
}

/**
 * Only digests are stored, so a copy of the database holds no credential. Each API keeps the table in memory, which
 * spares a request one round trip, and reads it again whenever any API changes it.
 */
export class Tokens {
  private copy = { grants: new Map<string, Grant>(), askedAtMs: -Infinity };
  private readonly watchers = new Set<{ digest: string; onEnded: (refusal: ApiProblem) => void }>();
  private timer: NodeJS.Timeout | undefined;
  private reviews = 0;
  private usedAtMs = -Infinity;

  constructor(
    private readonly database: Database,
    private readonly logger: Logger,
  ) {}

  async open(): Promise<void> {
    const review = (): void => void this.review();
    await this.database.sql.listen(CHANNEL, review, review);
    const isInUse = (): boolean => this.watchers.size > 0 || performance.now() - this.usedAtMs < IDLE_AFTER_MS;
    // Reviews must not pile up behind a database that is frozen.
    this.timer = setInterval(() => this.reviews === 0 && isInUse() && review(), REVIEW_EVERY_MS);
  }

  close(): void {
    clearInterval(this.timer);
  }

  /** Makes `token` the admin's. The first one comes with the cluster, so only a change of it is an event. */
  async register(token: string, holder: Caller): Promise<void> {
    const digest = sha256(token);
    const { name, role } = holder;
    const drafts = draftsOf(name, { type: 'berth.token.issued', data: { role, holder: name } });
    await this.database.sql`
      with replaced as (
        delete from api_tokens where name = ${name} and role = ${role} and sha256 <> ${digest} returning 1
      ), added as (
        insert into api_tokens (sha256, name, role, created_at) values (${digest}, ${name}, ${role}, now())
        on conflict (sha256) do update set name = excluded.name, role = excluded.role, expires_at = null
      )
      select append_events(${drafts}::text::jsonb, null, null, ${uptimeJson()}::text::jsonb)
      where exists (select from replaced)`;
    await this.announce();
  }

  /** Makes a token, which is then the only one of that role and name. */
  async issue(holder: Caller, actor: string, lifeMs?: number): Promise<IssuedToken> {
    const { sql } = this.database;
    const { name, role, team, user } = holder;
    const token = randomBytes(24).toString('hex');
    // The database's clock is the one that all APIs share.
    const [{ now }] = await sql<[{ now: Date }]>`select now()`;
    const expiresAt = lifeMs === undefined ? undefined : formatTime(now.getTime() + lifeMs);
    const drafts = draftsOf(actor, { type: 'berth.token.issued', data: { role, team, user, holder: name, expiresAt } });
    // Like every statement here, it locks the old token before the log.
    await sql`
      with replaced as (
        delete from api_tokens where name = ${name} and role = ${role} returning 1
      ), added as (
        insert into api_tokens (sha256, name, role, team, unix_user, created_by, created_at, expires_at)
        values (${sha256(token)}, ${name}, ${role}, ${team ?? null}, ${user ?? null}, ${actor}, ${now}, ${expiresAt ?? null})
      )
      select append_events(${drafts}::text::jsonb, null, null, ${uptimeJson()}::text::jsonb)
      from (select count(*) from replaced) as done`;
    await this.announce();
    this.logger.info({ actor, holder }, 'Issued a token.');
    return { ...holder, token, expiresAt };
  }

  /** Resolves to whether the holder had a token. */
  async revoke(holder: Caller, actor: string): Promise<boolean> {
    const { name, role } = holder;
    const drafts = draftsOf(actor, { type: 'berth.token.revoked', data: { role, holder: name } });
    const { count } = await this.database.sql`
      with ended as (delete from api_tokens where name = ${name} and role = ${role} returning 1)
      select append_events(${drafts}::text::jsonb, null, null, ${uptimeJson()}::text::jsonb)
      where exists (select from ended)`;
    await this.announce();
    if (count > 0) this.logger.info({ actor, holder }, 'Revoked a token.');
    return count > 0;
  }

  /** Whose the token is, or why it is refused. */
  async callerOf(digest: string): Promise<Caller | ApiProblem> {
    const { grants, askedAtMs } = this.copy;
    this.usedAtMs = performance.now();
    const known = this.usedAtMs - askedAtMs < TRUST_COPY_FOR_MS ? grants.get(digest) : undefined;
    return judge(known ?? (await this.read(digest)).get(digest));
  }

  /** Calls `onEnded` when the token is revoked or expires, unless the function that this returns was called first. */
  watch(digest: string, onEnded: (refusal: ApiProblem) => void): () => void {
    const watcher = { digest, onEnded };
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  /** One token, or all. */
  private async read(digest?: string): Promise<Map<string, Grant>> {
    const { sql } = this.database;
    const rows = await sql<TokenRow[]>`
      select sha256, name, role, team, unix_user as "user", expires_at as "expiresAt",
        (1000 * extract(epoch from expires_at - now()))::float8 as "leftMs"
      from api_tokens ${digest === undefined ? sql`` : sql`where sha256 = ${digest}`}`;
    const nowMs = performance.now();
    return new Map(
      rows.map(({ sha256, name, role, team, user, expiresAt, leftMs }) => [
        sha256,
        {
          caller: { name, role, team: team ?? undefined, user: user ?? undefined },
          expiresAt,
          lapsesAtMs: nowMs + (leftMs ?? Infinity),
        },
      ]),
    );
  }

  private async announce(): Promise<void> {
    await Promise.all([this.database.sql.notify(CHANNEL, ''), this.review()]);
  }

  private async review(): Promise<void> {
    const askedAtMs = performance.now();
    // A later watcher's token may be newer than the answer.
    const watchers = [...this.watchers];
    this.reviews++;
    const grants = await this.read().catch(() => undefined);
    this.reviews--;
    if (askedAtMs < this.copy.askedAtMs) return;
    // With no answer the copy is emptied, so each request asks the database and tells its caller what is wrong.
    this.copy = { askedAtMs, grants: grants ?? new Map<string, Grant>() };
    if (!grants) return;
    for (const watcher of watchers) {
      const verdict = judge(grants.get(watcher.digest));
      if (verdict instanceof ApiProblem && this.watchers.delete(watcher)) watcher.onEnded(verdict);
    }
  }
}
