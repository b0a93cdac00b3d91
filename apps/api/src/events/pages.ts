import { typesWantedBy, type EventStreamQuery, type PublishedEvent } from '@berth/contracts';
import { toCloudEvent, type EventLog, type StoredEvent } from '@berth/event-log';
import type { Caller } from '../credentials/tokens';
import { JobEvents } from '../jobs/job-events';
import type { JobFinder } from '../jobs/job-finder';
import { TeamEvents } from '../members/events';
import type { ReadModels } from '../read-models';

/* This folder reads the log for callers: a page at a time, and as live streams. */

/** A page looks at no more positions than this, so that a rare filter on a long log still answers promptly. */
const SCAN_POSITIONS = 200_000;
/** Until a grown table has been analysed, PostgreSQL sorts all of a range to find its first rows, so ranges are short. */
const STEP_POSITIONS = 5000;

export type EventFilters = Omit<EventStreamQuery, 'from'> & { ofTeam?: TeamEvents; ofJob?: JobEvents };

export interface LogHead {
  logId: string;
  position: number;
}

export interface EventPage {
  items: PublishedEvent[];
  logId: string;
  /** Everything up to here has been looked at. */
  position: number;
  head: number;
}

/** Narrows a query to what the caller may see, and to one job if its `workload` is a job's id. */
export async function visibleTo<Query extends EventFilters>(
  caller: Caller | undefined,
  asked: Query,
  models: ReadModels,
  jobs: JobFinder,
): Promise<Query> {
  const query = { ...asked, ofJob: await JobEvents.of(asked.workload, caller?.team, jobs, models) };
  if (caller?.team !== undefined) return { ...query, ofTeam: new TeamEvents(models, caller.team) };
  return caller?.role === 'subscriber' ? { ...query, decisions: true } : query;
}

/** It looks no further than `known`, if that is given in place of the log's head. */
export async function readPage(
  log: EventLog,
  after: number,
  limit: number,
  query: EventFilters,
  known?: LogHead,
): Promise<EventPage> {
  const { node, workload, ofTeam, ofJob } = query;
  const [since, until] = [query.since, query.until].map((time) => (time === undefined ? undefined : new Date(time)));
  const types = typesWantedBy(query);

  const isAtEnd = after >= (known?.position ?? Infinity);
  const horizon = ofTeam && !isAtEnd ? await ofTeam.horizon(after) : Infinity;
  const { logId, position: head } = known ?? (await log.head());
  const filters = { types, node, since, until };
  const workloads = types?.length === 0 ? [] : (ofJob?.workloads ?? [workload]);
  const end = Math.min(head, horizon, after + SCAN_POSITIONS);
  const events: StoredEvent[] = [];
  let position = after;
  while (position < end && events.length < limit) {
    const through = Math.min(end, position + STEP_POSITIONS);
    const read = { ...filters, after: position, through, limit: limit - events.length };
    const found = await Promise.all(workloads.map((each) => log.read({ ...read, workload: each })));
    events.push(
      ...found
        .flat()
        .sort((a, b) => a.position - b.position)
        .slice(0, read.limit),
    );
    // Unless the page is full, everything up to `through` has been looked at, whatever the filters let pass.
    position = events[limit - 1]?.position ?? through;
  }
  const wanted = ofJob ? await ofJob.keep(events) : events;
  const shown = ofTeam ? await ofTeam.keep(wanted) : wanted;
  return { items: shown.map((event) => toCloudEvent(event, logId)), logId, position, head };
}
