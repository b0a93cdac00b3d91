import type { DataOf, EventType, ServiceName } from './event';

/** A CloudEvents 1.0 document, as it travels on NATS and over HTTP. */
export type CloudEvent<T extends EventType = EventType> = {
  [K in T]: {
    specversion: '1.0';
    id: string;
    source: string;
    type: K;
    time: string;
    subject?: string;
    data: DataOf<K>;
  };
}[T];

/** An event from the log. `subject` is the node that it concerns, and `time` is when it was recorded. */
export type PublishedEvent<T extends EventType = EventType> = CloudEvent<T> & {
  logid: string;
  position: string;
  /** On a decision: the position of the same service's last decision, or `0`. */
  previous?: string;
  /** On an operator's event: the name of the token that made it. */
  actor?: string;
};

export const sources = {
  service: (name: ServiceName): string => `berth/${name}`,
  node: (node: string): string => `berth/node/${node}`,
  api: 'berth/api',
  intake: 'berth/intake',
  liveness: 'berth/liveness',
} as const;
