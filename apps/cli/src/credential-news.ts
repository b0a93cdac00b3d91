import { ApiClient, ApiError, type Connection } from '@berth/client';
import { findCluster } from '@berth/client/find-cluster';
import { messageOf, SECOND_MS, UnreachableError } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { recordAll, recordChanges } from '@berth/hosting/credentials';
import { readClusterFile, readConnection } from '@berth/launcher';
import { waitingChanges } from '@berth/launcher/credential-changes';
import { say } from './display/terminal';

/* The API knows of the NATS users in a data directory only what it is told. */

const LOG_WITHIN_MS = 5 * SECOND_MS;

/** `BERTH_API` may name a cluster that has nothing to do with the data directory. */
function servesDirectory({ api }: Connection, directory: string): boolean {
  const own = readConnection(directory);
  return own ? own.api === api : !readClusterFile(directory) || Boolean(process.env.BERTH_NATS_URL);
}

/** Has the changes that wait in the data directory logged. A credential is never held up by a failure to. */
export async function logCredentialChanges(): Promise<void> {
  const directory = dataDirectory();
  if (waitingChanges(directory).length === 0) return;
  try {
    const named = findCluster();
    const connection = servesDirectory(named, directory) ? named : readConnection(directory);
    if (connection)
      await recordChanges(new ApiClient(connection, { signal: AbortSignal.timeout(LOG_WITHIN_MS) }), directory);
  } catch {
    // The changes go on waiting, which is said below.
  }
  if (waitingChanges(directory).length === 0) return;
  say(
    `The event for this change waits in ${directory}. \`berth up\` logs it, and so does \`berth get tokens\` once it reaches the API.`,
  );
}

/** Brings the API's list of credentials up to date with the data directory. */
export async function tellOfCredentials(connection: Connection): Promise<void> {
  const directory = dataDirectory();
  try {
    if (servesDirectory(connection, directory)) await recordAll(new ApiClient(connection), directory);
  } catch (error) {
    if (error instanceof ApiError || error instanceof UnreachableError) throw error;
    say(`The list may lack credentials of ${directory}: ${messageOf(error)}`);
  }
}
