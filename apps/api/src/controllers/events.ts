import {
  decisionSchemas,
  routes,
  type EventsQuery,
  type EventType,
  type Page,
  type PublishedEvent,
} from '@berth/contracts';
import { EventLog, toCloudEvent, type StoredEvent } from '@berth/event-log';
import { Controller, Inject } from '@nestjs/common';
import { AppendSignal } from '../append-signal';
import { Checked, Serves, type Call } from '../http/route';

/** A page looks at no more positions than this, so that a rare filter on a long log still answers promptly. */
const SCAN_POSITIONS = 200_000;
/** Until a grown table has been analysed, PostgreSQL sorts all of a range to find its first rows, so ranges are short. */
const STEP_POSITIONS = 5000;
/** A notification may be lost. */
const POLL_EVERY_MS = 1000;

@Controller()
export class EventsController {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(AppendSignal) private readonly appends: AppendSignal,
  ) {}

  @Serves(routes.events)
  async events(@Checked() { query }: Call<typeof routes.events>): Promise<Page<PublishedEvent>> {
    const deadlineMs = Date.now() + query.wait;
    let after = Math.max(query.from - 1, 0);
    while (true) {
      const seen = this.appends.count;
      const page = await this.page(after, query);
      const leftMs = deadlineMs - Date.now();
      if (page.items.length > 0 || page.next !== undefined || leftMs <= 0 || this.appends.closed) return page;
      after = page.position;
      await this.appends.after(seen, Math.min(leftMs, POLL_EVERY_MS));
    }
  }

  private async page(after: number, query: EventsQuery): Promise<Page<PublishedEvent>> {
    const { limit, node, workload } = query;
    const [since, until] = [query.since, query.until].map((time) => (time === undefined ? undefined : new Date(time)));
    const types = typesOf(query);

    const { logId, position: head } = await this.log.head();
    const filters = { types, node, workload, since, until };
    const end = Math.min(head, after + SCAN_POSITIONS);
    const events: StoredEvent[] = [];
    let position = after;
    while (position < end && events.length < limit) {
      const through = Math.min(end, position + STEP_POSITIONS);
      const read = { ...filters, after: position, through, limit: limit - events.length };
      if (types?.length !== 0) events.push(...(await this.log.read(read)));
      // Unless the page is full, everything up to `through` has been looked at, whatever the filters let pass.
      position = events[limit - 1]?.position ?? through;
    }

    const items = events.map((event) => toCloudEvent(event, logId));
    return { items, next: position < head ? String(position + 1) : undefined, position, head };
  }
}

function typesOf({ type, decisions }: EventsQuery): EventType[] | undefined {
  if (!decisions) return type;
  return (Object.keys(decisionSchemas) as EventType[]).filter((decision) => type?.includes(decision) ?? true);
}
