import { sql, type Kysely } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  // The head is locked first, so nothing can land between the search and the append. A retry is never refused.
  await sql`create function append_unless(drafts jsonb, request jsonb, after bigint, conflicts jsonb) returns jsonb
  language plpgsql set enable_seqscan = off set jit = off as $$
  declare
    clash jsonb;
  begin
    perform from log_head where only_row for update;
    if not exists (select from requests where key = request ->> 'key') then
      select data into clash from events
      where position > after and exists (
        select from jsonb_array_elements(conflicts) as conflict
        where events.type = conflict ->> 'type' and events.data @> (conflict -> 'data'))
      order by position limit 1;
      if found then
        return jsonb_build_object('status', 'conflict', 'data', clash);
      end if;
    end if;
    return append_events(drafts, null, request);
  end $$`.execute(db);
}
