import { sql, type Kysely } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table checkpoints (service text primary key, position bigint not null default 0)`.execute(db);
  await sql`insert into checkpoints (service) select service from leases`.execute(db);

  for (const name of ['nodes', 'services', 'jobs', 'runs', 'reputations', 'profiles']) {
    const table = sql.table(name);
    await sql`create table ${table} (
      key text primary key,
      position bigint not null,
      id text not null,
      status text not null,
      node text,
      workload text,
      job text,
      expires_at timestamptz,
      view jsonb not null
    )`.execute(db);
    await sql`create index on ${table} (position)`.execute(db);
    await sql`create index on ${table} (expires_at) where expires_at is not null`.execute(db);
  }
  await sql`create index on runs (id)`.execute(db);
  await sql`create index on runs (job, position) where job is not null`.execute(db);
}
