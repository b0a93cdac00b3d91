import { eventsQuery } from '@berth/contracts';
import { connect, patiently } from '../connect';
import { eventLine } from '../display/event-line';
import { print } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { momentOf } from '../flags/moment';

export interface EventsOptions {
  from?: string;
  since?: string;
  until?: string;
  type?: string;
  node?: string;
  workload?: string;
  decisions?: boolean;
  follow?: boolean;
  json?: boolean;
}

export async function events({ follow, json, decisions, since, until, ...rest }: EventsOptions): Promise<void> {
  const filters = {
    ...rest,
    decisions: decisions?.toString(),
    since: momentOf('--since', since),
    until: momentOf('--until', until),
  };
  checkFlags(eventsQuery, filters);

  const client = connect();
  // Only a cluster that has answered once is waited for.
  if (follow) await client.call('events', { query: { limit: 1 } });
  for await (const batch of follow ? patiently(client).follow(filters) : client.events(filters)) {
    await print(batch.map((event) => (json ? JSON.stringify(event) : eventLine(event))));
  }
}
