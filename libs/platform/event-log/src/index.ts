export * from './database';
export * from './event-log';
export * from './leases';
export * from './migrate';
export * from './read-models';
export * from './snapshots';
export { toCloudEvent, type Entry, type StoredEvent } from './stored-event';
export type * from './tables';
