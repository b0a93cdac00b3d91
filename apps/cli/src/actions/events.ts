import { eventsQuery, formatTime, InputError, parseDuration, quoteValue, time } from '@berth/contracts';
import { connect, patiently } from '../connect';
import { eventLine } from '../display/event-line';
import { print } from '../display/terminal';
import { checkFlags } from '../flags';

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

/** A time must name its zone: the reader's and the cluster's may differ. */
function momentOf(flag: string, typed: string | undefined): string | undefined {
  if (typed === undefined) return undefined;
  const agoMs = parseDuration(typed);
  if (agoMs !== undefined) return formatTime(Date.now() - agoMs);

  const written = typed.toUpperCase().replace(' ', 'T');
  if (time.safeParse(written).success) return written;
  throw new InputError({
    where: { key: flag },
    problem: `must be a time with its zone, such as 2026-01-31T12:00:00Z, or an age such as 10m, not ${quoteValue(typed)}`,
  });
}
