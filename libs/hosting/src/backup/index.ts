/* Backs a `berth up` up to one file, and makes a data directory from such a file or from a dump of its database. */

export { backUp, ownServerRefusal } from './back-up';
export { restore, type Restored } from './restore';
export { refuseHalfRestored } from './swap';
