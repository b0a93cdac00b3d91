import { pipeline } from 'node:stream/promises';
import { SECOND_MS, type EventStreamQuery } from '@berth/contracts';
import type { EventLog } from '@berth/event-log';
import type { FastifyReply } from 'fastify';
import { ApiProblem } from '../http/problems';
import { readPage, type LogHead } from './pages';
import { idOf, PAGE_EVENTS, type LogEnd, type StreamFeed } from './stream-feed';

/** Within the time for which proxies leave a quiet connection open. */
const KEEP_ALIVE_EVERY_MS = 15 * SECOND_MS;
const LAST_EVENT_ID = /^(?:(?<logId>[\w-]{1,64}):)?(?<position>\d{1,15})$/;

/** One reader's Server-Sent Events. The reader sets the pace: a page is read only when the last has been taken. */
export class LiveEvents {
  constructor(
    private readonly feed: StreamFeed,
    private readonly query: EventStreamQuery,
  ) {}

  /** Writes the answer itself, so that the handler has none to give. */
  async serve(reply: FastifyReply): Promise<never> {
    const head = await this.feed.look();
    const start = this.startOf(reply.request.headers['last-event-id'], head);
    const texts = this.texts(start, head, () => !reply.raw.destroyed);
    // A read that fails at this place must fail before the answer begins, or the reader would come back for ever.
    const first = await texts.next();

    const response = reply.hijack().raw;
    response.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store',
      // nginx would otherwise hold events back until its buffer is full.
      'x-accel-buffering': 'no',
      'berth-head': head.position,
      connection: 'close',
    });
    response.flushHeaders();
    if (!first.done) response.write(first.value);
    const leave = this.feed.join();
    // Whatever breaks the stream (a revoked token closes its socket), the reader comes back, and is then told with a problem document.
    await pipeline(reply.request.method === 'HEAD' ? [] : texts, response).catch(() => undefined);
    leave();
    return undefined as never;
  }

  private startOf(lastEventId: string | string[] | undefined, head: LogHead): LogHead {
    if (!lastEventId) return { logId: head.logId, position: Math.max(this.query.from - 1, 0) };
    const parts = LAST_EVENT_ID.exec(String(lastEventId))?.groups;
    if (!parts) throw new ApiProblem('invalidRequest', 'Last-Event-ID: must be the "id" of an event, or a position');

    const start = { logId: parts.logId ?? head.logId, position: Number(parts.position) };
    if (parts.logId === head.logId && start.position > head.position) {
      const problem = `This reader has seen position ${start.position}, but the log ends at ${head.position}.`;
      throw new ApiProblem('unavailable', `${problem} If the database was restored, run \`berth log reidentify\`.`);
    }
    return start;
  }

  private async *texts(start: LogHead, first: LogEnd, isOpen: () => boolean): AsyncGenerator<string | Buffer, void> {
    const { feed } = this;
    const untilMs = this.query.until === undefined ? Infinity : Date.parse(this.query.until);
    let [place, end] = [start, first];
    let [head, sentAtMs, isLast] = [0, -Infinity, false];

    while (isOpen() && !feed.closed) {
      if (end.logId !== place.logId) {
        const shared = await sharedThrough(feed.log, place.logId);
        place = { logId: end.logId, position: Math.min(place.position, shared) };
        yield `event: reset\nid: ${idOf(place)}\ndata: ${JSON.stringify({ logId: place.logId, sharedThrough: shared })}\n\n`;
        head = 0;
      }
      // The database was restored beneath this reader.
      if (end.position < head) return;
      head = end.position;

      const { bytes, position } = await feed.read(place.position, end, this.query);
      if (position > place.position || performance.now() - sentAtMs >= KEEP_ALIVE_EVERY_MS) {
        yield bytes;
        sentAtMs = performance.now();
      }
      place = { logId: end.logId, position };
      if (position < head) end = await feed.refreshed(end);
      else if (isLast) {
        yield 'event: end\ndata: {}\n\n';
        return;
      } else {
        // Only a look that is taken after `until` is sure to find all that came before it.
        isLast = untilMs < Infinity && untilMs < (await feed.log.nowMs());
        end = await (isLast ? feed.look() : feed.after(end));
      }
    }
  }
}

/** The last position at which this log still had an earlier id, or 0 if it never had that id. */
async function sharedThrough(log: EventLog, earlierId: string): Promise<number> {
  let found = false;
  for (let after = 0; ;) {
    const page = await readPage(log, after, PAGE_EVENTS, { type: ['berth.log.identified'], decisions: false });
    for (const { position, data } of page.items) {
      if (found) return Number(position) - 1;
      found = 'logId' in data && data.logId === earlierId;
    }
    if (page.position >= page.head) return 0;
    after = page.position;
  }
}
