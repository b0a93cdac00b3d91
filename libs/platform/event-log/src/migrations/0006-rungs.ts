import { sql, type Kysely } from 'kysely';

const statements = [
  sql`create table rungs (
    log_id text not null,
    format integer not null,
    service text not null,
    rules text not null,
    position bigint not null,
    next bigint not null,
    run_serial bigint,
    versions jsonb not null,
    state bytea not null,
    primary key (log_id, format, service, rules, position)
  )`,
  sql`alter table rungs alter column state set storage external`,
  sql`create index on rungs (run_serial, position) where run_serial is not null`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements) await statement.execute(db);
}
