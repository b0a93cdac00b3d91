/* Issues and revokes the credentials that include a NATS user: those of nodes and of subscribers. */

export { issueJoinFile, issueSubscriberFile } from './issue';
export { recordAll, recordChanges } from './record';
export { revokeNatsUser } from './revoke';
