import type { JoinFile } from '@berth/contracts';
import type { ClusterFile } from './cluster-file';
import { userOf, type Credential } from './credentials';
import { signal } from './processes/identity';
import { ProcessRecords } from './processes/process-records';
import type { Supervisor } from './processes/supervisor';
import { natsUrl, writeNatsSettings } from './servers/nats';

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
  writeNatsSettings(supervisor.directory, cluster.nats);
  supervisor.signal('nats', 'SIGHUP');
}

export function joinFileOf(credential: Credential, cluster: ClusterFile): JoinFile {
  const access = { port: cluster.nats.port, password: credential.password };
  return { version: 1, node: credential.name, nats: natsUrl(access, userOf(credential)) };
}
