import type { CredentialRole, NatsUserChange, NatsUsersNews, TokenView } from '@berth/contracts';
import { uptimeJson, type Database } from '@berth/event-log';
import { draftsOf } from '../operator-events';

/* The list of credentials: the API's own tokens, and the NATS users of which data directories have told it. */

interface Row {
  name: string;
  role: CredentialRole;
  team: string | null;
  unix_user: string | null;
  expired: boolean | null;
  created_by: string | null;
  created_at: Date | null;
  expires_at: Date | null;
}

/** Oldest first. A subscriber's token and NATS user are one credential, which is listed while either is left. */
export async function listCredentials({ sql }: Database): Promise<TokenView[]> {
  const rows = await sql<Row[]>`
    select *, expires_at <= now() as expired from (
      select name, role, team, unix_user, created_by, created_at, expires_at from api_tokens
      union all
      select name, role, null, null, created_by, created_at, expires_at from nats_users
      where not revoked and (name, role) not in (select name, role from api_tokens)
    ) as credentials order by created_at nulls first, role, name`;
  return rows.map((row) => ({
    name: row.name,
    role: row.role,
    team: row.team ?? undefined,
    user: row.unix_user ?? undefined,
    status: row.expired ? 'expired' : 'active',
    createdBy: row.created_by ?? undefined,
    createdAt: row.created_at?.toISOString(),
    expiresAt: row.expires_at?.toISOString(),
  }));
}

export async function recordNatsUsers(database: Database, actor: string, news: NatsUsersNews): Promise<void> {
  for (const change of news.changes) await recordChange(database, actor, change);
  await database.sql`
    insert into nats_users (role, name, expires_at)
    select * from jsonb_to_recordset(${JSON.stringify(news.held)}::text::jsonb)
      as held (role text, name text, "expiresAt" timestamptz)
    on conflict do nothing`;
}

/** While a subscriber has a token, the events of that token speak for its NATS user too. */
async function recordChange({ sql }: Database, actor: string, change: NatsUserChange): Promise<void> {
  const { id, role, name, changedAt, changedBy, expiresAt } = change;
  const revoked = change.change === 'revoked';
  const data = { role, holder: name, changedAt, changedBy };
  const drafts = draftsOf(
    actor,
    revoked ? { type: 'berth.token.revoked', data } : { type: 'berth.token.issued', data: { ...data, expiresAt } },
  );
  // A token's own idempotency keys begin with its name, and no name begins like this.
  const request = { key: `#nats-user/${id}`, fingerprint: id };
  await sql`
    with logged as (
      select append_events(
        case when exists (select from api_tokens where name = ${name} and role = ${role})
          then '[]' else ${drafts}::text::jsonb end,
        null, ${JSON.stringify(request)}::text::jsonb, ${uptimeJson()}::text::jsonb)
    )
    insert into nats_users (role, name, created_by, created_at, expires_at, revoked)
    select ${role}, ${name}, ${actor}, ${changedAt}::timestamptz, ${expiresAt ?? null}::timestamptz, ${revoked}
    from logged where not exists (select from requests where key = ${request.key})
    on conflict (role, name) do update set created_by = excluded.created_by, created_at = excluded.created_at,
      expires_at = excluded.expires_at, revoked = excluded.revoked`;
}
