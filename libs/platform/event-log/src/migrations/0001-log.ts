import { sql, type Kysely } from 'kysely';

const statements = [
  sql`create table log_head (
    only_row boolean primary key default true check (only_row),
    log_id text not null,
    position bigint not null,
    recorded_at timestamptz not null
  )`,
  sql`create table events (
    position bigint primary key,
    recorded_at timestamptz not null,
    previous bigint,
    schema_version integer not null,
    id text not null,
    source text not null,
    type text not null,
    node text,
    workload text,
    actor text,
    report_key text,
    outcome_key text,
    batch jsonb,
    data jsonb not null
  )`,
  sql`create unique index events_report_key on events (report_key) where report_key is not null`,
  sql`create unique index events_outcome_key on events (outcome_key) where outcome_key is not null`,
  sql`create table requests (key text primary key, fingerprint text not null, position bigint not null)`,
  sql`create table leases (
    service text primary key,
    holder text,
    epoch bigint not null default 0,
    expires_at timestamptz not null default now(),
    decided bigint not null default 0,
    relayed bigint not null default 0
  )`,
  sql`insert into leases (service) values ('placement'), ('reputation'), ('sizing')`,
  sql`create table snapshots (
    service text primary key,
    log_id text not null,
    state_version integer not null,
    position bigint not null,
    state bytea not null
  )`,
  sql`create table api_tokens (sha256 text primary key, name text not null, role text not null)`,

  /*
   * The whole append is this one call, so that no client holds the head's lock across a round trip. Holding it until
   * the commit is what makes positions gapless and ordered. The planner would scan `events` while it is small and keep
   * that plan; forbidding scans inflates costs enough to set off JIT compilation, so that is off too.
   */
  sql`create function append_events(drafts jsonb, writer jsonb, request jsonb) returns jsonb
  language plpgsql set enable_seqscan = off set jit = off as $$
  declare
    head log_head;
    lease leases;
    earlier requests;
    stamp timestamptz;
    added bigint;
    deciding boolean := coalesce(writer ? 'batch', false);
  begin
    select * into head from log_head where only_row for update;

    if writer is not null then
      select * into lease from leases where service = writer ->> 'service' for update;
      if lease.epoch <> (writer ->> 'epoch')::bigint or (deciding and lease.decided <> (writer ->> 'previous')::bigint) then
        return jsonb_build_object('status', 'fenced');
      end if;
    end if;

    if request is not null then
      select * into earlier from requests where key = request ->> 'key';
      if found then
        return case when earlier.fingerprint = request ->> 'fingerprint'
          then jsonb_build_object('status', 'appended', 'count', 0, 'position', earlier.position)
          else jsonb_build_object('status', 'keyReused') end;
      end if;
    end if;

    stamp := greatest(
      head.recorded_at,
      date_trunc('milliseconds', clock_timestamp()),
      timestamptz 'epoch' + (writer #>> '{batch,nowMs}')::bigint * interval '1 millisecond');

    insert into events (position, recorded_at, previous, schema_version, id, source, type, node, workload, actor,
      report_key, outcome_key, batch, data)
    select head.position + n, stamp,
      case when deciding then case n when 1 then lease.decided else head.position + n - 1 end end,
      version, coalesce(id, head.log_id || '-' || (head.position + n)), source, type, node, workload, actor,
      report_key, outcome_key,
      case when deciding and n = 1 then (writer -> 'batch') || jsonb_build_object('service', lease.service) end,
      data
    from (
      select draft.*, row_number() over (order by ordinality) as n
      from rows from (jsonb_to_recordset(drafts) as (version integer, id text, source text, type text, node text,
        workload text, actor text, report_key text, outcome_key text, data jsonb)) with ordinality as draft
      where (select 1 from events where events.report_key = draft.report_key) is null
        and (select 1 from events where events.outcome_key = draft.outcome_key) is null
    ) as fresh;
    get diagnostics added = row_count;

    if added > 0 then
      update log_head set position = head.position + added, recorded_at = stamp where only_row;
      if deciding then
        update leases set decided = head.position + added where service = lease.service;
      end if;
      perform pg_notify('berth_log', '');
    end if;
    if request is not null then
      insert into requests values (request ->> 'key', request ->> 'fingerprint', head.position + added);
    end if;
    return jsonb_build_object('status', 'appended', 'count', added, 'position', head.position + added);
  end $$`,

  sql`insert into log_head (log_id, position, recorded_at) values (left(gen_random_uuid()::text, 8), 0, 'epoch')`,
  sql`select append_events(jsonb_build_array(jsonb_build_object(
    'version', 1, 'source', 'berth/log', 'type', 'berth.log.identified', 'data', jsonb_build_object('logId', log_id)
  )), null, null) from (select (select log_id from log_head)) as head (log_id)`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements) await statement.execute(db);
}
