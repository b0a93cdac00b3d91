import { sql, type Kysely } from 'kysely';

/*
 * The planner takes no statistics from a partial index, so it expects each hash of a key to match one event in 200.
 * Left to itself it reads the whole log for a few hundred keys. These settings leave it one probe of the index for each.
 */

const statements = [
  sql`create function logged_outcomes(keys jsonb) returns table (key text, "position" bigint)
  language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
  begin
    return query select wanted, logged.position from jsonb_array_elements_text(keys) as wanted, lateral (
      select events.position from events where hashtext(outcome_key) = hashtext(wanted) and outcome_key = wanted
      union all select archived_keys.position from archived_keys where outcome_key = wanted
      limit 1) as logged;
  end $$`,
  sql`alter function append_events set enable_bitmapscan = off`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements) await statement.execute(db);
}
