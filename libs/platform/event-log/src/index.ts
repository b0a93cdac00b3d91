export * from './admit';
export * from './archive-readers';
export { ARCHIVE_FOLDER, archivedThrough, archiveFolder, placesOf, sha256Of } from './archived-events';
export * from './attachments/prune';
export { AttachmentStore, type Attachment, type Holder } from './attachments/store';
export * from './database';
export * from './event-log';
export type * from './event-query';
export * from './event-record';
export * from './leases';
export * from './migrate';
export { packBatch, packDraft, unpackData, unpackRow, type PackedRow } from './packing/events';
export { blockOf, RUN_COLUMNS, unpackRun, type RunRow } from './packing/runs';
export * from './read-models';
export * from './retention-settings';
export * from './rungs';
export * from './snapshots';
export * from './staged-views';
export {
  eventOf,
  rowOf,
  SCHEMA_VERSION,
  toCloudEvent,
  UnreadableEvent,
  type Entry,
  type EventRow,
  type StoredEvent,
} from './stored-event';
export type * from './tables';
export { STEP_MS, TRUSTED_AFTER_MS, type Adjustment } from './time/clock-setting';
export { clockStatus, LogClock, uptimeJson, type ClockStatus } from './time/log-clock';
