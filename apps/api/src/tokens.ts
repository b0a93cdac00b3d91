import { createHash } from 'node:crypto';
import type { Database } from '@berth/event-log';

export interface Caller {
  name: string;
  role: string;
}

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** Only digests are stored, so a copy of the database holds no credential. */
export class Tokens {
  constructor(private readonly database: Database) {}

  /** Makes `token` the only one of that name. */
  async register(token: string, { name, role }: Caller): Promise<void> {
    const digest = sha256(token);
    await this.database.sql`
      with replaced as (delete from api_tokens where name = ${name} and sha256 <> ${digest})
      insert into api_tokens (sha256, name, role) values (${digest}, ${name}, ${role})
      on conflict (sha256) do update set name = excluded.name, role = excluded.role`;
  }

  /** Asks the database each time, by a prepared statement, so that a token stops working the moment it is removed. */
  async callerOf(token: string): Promise<Caller | undefined> {
    const [caller] = await this.database.sql<Caller[]>`
      select name, role from api_tokens where sha256 = ${sha256(token)}`;
    return caller;
  }
}
