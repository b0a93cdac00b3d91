/* Works on a whole log: exports, imports and archives it, rebuilds what is derived from it, and applies retention. */

export { archiveLog, archiveUnderLock, slowestService, type Archived, type ArchiveRequest } from './archive';
export { exportLog } from './export';
export { importLog } from './import';
export { ifArchiveLockIsFree } from './lock';
export { openLogFile, type LogFile } from './log-file';
export { rebuild } from './rebuild';
export { reidentify } from './reidentify';
export { eventsPerStep, isOverdue, nextFile } from './retention/due';
export { proveFolder } from './retention/proof';
export { tidy } from './retention/tidy';
export type { OnProgress } from './services';
