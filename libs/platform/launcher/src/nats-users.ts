import { join } from 'node:path';
import { formatBusUrl, trustedBy, type BusAddress } from '@berth/bus/address';
import type { JoinFile } from '@berth/contracts';
import { replaceFileSync } from '@berth/files';
import type { ClusterFile } from './cluster-file';
import { userOf, type Credential } from './credentials';
import { signal } from './processes/identity';
import { ProcessRecords } from './processes/process-records';
import type { Supervisor } from './processes/supervisor';
import { natsAuthorization, writeNatsSettings } from './servers/nats';

export const NATS_USERS_FILE = 'nats-users.conf';

/**
 * Tells a launcher that the credential files have changed. It alone turns them into nats-server's settings, so two
 * commands at once cannot overwrite each other's user.
 */
export const CREDENTIALS_CHANGED = 'SIGUSR2';

/** Returns whether there was a launcher to tell. */
export function announceCredentials(directory: string): boolean {
  const launcher = new ProcessRecords(directory).launcher();
  if (launcher) signal(launcher, CREDENTIALS_CHANGED);
  return launcher !== undefined;
}

export function reloadNatsUsers(supervisor: Supervisor, cluster: ClusterFile): void {
  writeNatsSettings(supervisor.directory, cluster);
  supervisor.signal('nats', 'SIGHUP');
}

/** Writes the users for a NATS that somebody else runs to `include`, and returns the file's path. */
export function writeNatsUsers(directory: string, admin: BusAddress): string {
  const file = join(directory, NATS_USERS_FILE);
  // Another command may add a user between the reading and the writing.
  for (let written = '', users; (users = natsAuthorization(directory, admin)) !== written; written = users) {
    replaceFileSync(file, `# Written by \`berth token\`, which replaces any change made here.\n${users}`);
  }
  return file;
}

/** How the holder of a credential reaches the servers at an address, from any machine. */
export function natsAccessOf(credential: Credential, address: BusAddress): Omit<JoinFile, 'node'> {
  const nats = formatBusUrl({ ...address, user: userOf(credential), password: credential.password, caFile: undefined });
  return { version: 1, nats, ca: trustedBy(address), expiresAt: credential.expiresAt };
}
