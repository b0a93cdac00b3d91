import * as z from 'zod';
import { identifier, nodeId, time } from '../fields';
import type { ReportType } from '../subjects';
import { eventSchemas, eventTypes, type DataOf, type EventType } from './event';

export const cloudEventHead = z.object({
  specversion: z.literal('1.0'),
  id: identifier.describe('A message that is sent again keeps it.'),
  source: z.string(),
  time,
  subject: z.string().optional().describe('The node that it concerns.'),
});

export const logAttributes = z.object({
  logid: z.string().describe('Which log it comes from.'),
  position: z.string().regex(/^\d+$/).describe('Its place in that log.'),
  previous: z.string().optional().describe("On a decision: the position of the same service's last decision, or `0`."),
  actor: z.string().optional().describe('On an event that came through the API: the name of the token that made it.'),
});

function published(type: EventType): z.ZodObject {
  return cloudEventHead.extend({ type: z.literal(type), ...logAttributes.shape, data: eventSchemas[type] });
}

/** Each type of event as Berth publishes it. */
export const publishedEvents = Object.fromEntries(eventTypes.map((type) => [type, published(type)])) as Record<
  EventType,
  z.ZodObject
>;

/** A CloudEvents 1.0 document, as it travels on NATS and over HTTP. */
export type CloudEvent<T extends EventType = EventType> = {
  [K in T]: z.infer<typeof cloudEventHead> & { type: K; data: DataOf<K> };
}[T];

/** An event from the log. `subject` is the node that it concerns, and `time` is when it was recorded. */
export type PublishedEvent<T extends EventType = EventType> = CloudEvent<T> & z.infer<typeof logAttributes>;

export function publishedOneOf<T extends EventType>(types: readonly T[]): z.ZodType<PublishedEvent<T>> {
  return z.xor(types.map((type) => publishedEvents[type])) as z.ZodType as z.ZodType<PublishedEvent<T>>;
}

export const publishedEvent = publishedOneOf(eventTypes);

/** A report as its node sends it. Berth goes by neither its `source` nor its `time`. */
export function sentReport(type: ReportType): z.ZodObject {
  return cloudEventHead
    .partial({ source: true, time: true })
    .extend({ type: z.literal(type), data: eventSchemas[type] });
}

/** Over HTTP there is no NATS subject to name the node. */
export function postedReport(type: ReportType): z.ZodObject {
  return sentReport(type).extend({ subject: nodeId.describe('The node that it is from.') });
}
