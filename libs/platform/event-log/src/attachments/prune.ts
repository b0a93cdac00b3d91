import { DAY_MS } from '@berth/contracts';
import type { Database } from '../database';
import { renewAttachments } from './store';

/** How long an attachment outlasts its upload, or the last sign that it was needed. */
const ATTACHMENT_GRACE_MS = DAY_MS;
const RENEWED_AT_ONCE = 10_000;
const DELETED_AT_ONCE = 100;

/**
 * Deletes the attachments that nothing has needed for the time of grace, and returns how many. One that is needed is
 * renewed from half that time on, so no list that lags for a while can cost it. `live` gives those of unfinished work.
 */
export async function pruneAttachments(database: Database, live: () => ReadonlySet<string>): Promise<number> {
  const { sql } = database;
  const ageing = await sql<{ id: string; expired: boolean }[]>`
    select id, needed_at < log_time() - ${ATTACHMENT_GRACE_MS} * interval '1 ms' as expired from attachments
    where needed_at < log_time() - ${ATTACHMENT_GRACE_MS / 2} * interval '1 ms'`;
  if (ageing.length === 0) return 0;

  const needed = new Set(live());
  const listed = await sql<{ id: string }[]>`
    select distinct jsonb_array_elements_text(view -> 'attachments') as id from jobs where view ? 'attachments'
    union select jsonb_path_query(spec, '$.*.attachment') #>> '{}' from webhooks`;
  for (const { id } of listed) needed.add(id);

  const kept = ageing.filter(({ id }) => needed.has(id)).map(({ id }) => id);
  for (let at = 0; at < kept.length; at += RENEWED_AT_ONCE)
    await renewAttachments(database, kept.slice(at, at + RENEWED_AT_ONCE));

  const expired = ageing.filter(({ id, expired }) => expired && !needed.has(id)).map(({ id }) => id);
  let deleted = 0;
  for (let at = 0; at < expired.length; at += DELETED_AT_ONCE) {
    // A request may have renewed one meanwhile, or be doing so.
    const { count } = await sql`
      delete from attachments where id in (
        select id from attachments where id in ${sql(expired.slice(at, at + DELETED_AT_ONCE))}
          and needed_at < log_time() - ${ATTACHMENT_GRACE_MS} * interval '1 ms'
        for update skip locked
      )`;
    deleted += count;
  }
  return deleted;
}
