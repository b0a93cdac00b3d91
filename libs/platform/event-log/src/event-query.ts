import type { EventType } from '@berth/contracts';

export interface EventQuery {
  after: number;
  through?: number;
  limit: number;
  /** Nothing is read once the log has another id, since the same positions may then hold other events. */
  logId?: string;
  /** A service's. */
  source?: string;
  types?: readonly EventType[];
  node?: string;
  workload?: string;
  since?: Date;
  until?: Date;
}

export type EventRange = Partial<Omit<EventQuery, 'limit'>>;
