import { ApiClient, type Connection } from '@berth/client';
import type { JoinFile, SubscriberFile } from '@berth/contracts';
import {
  apiUrl,
  ensureCredential,
  hostAndPort,
  natsAccessOf,
  readClusterFile,
  removeCredential,
  type Holder,
} from '@berth/launcher';
import { holderOf } from './holder';
import { findNatsUsers, type CredentialContext, type NatsUsers } from './nats-users';

export interface IssueOptions extends CredentialContext {
  /** The host to name in the file, in place of the cluster's own. */
  advertise?: string;
}

/** A node that has a credential is given the same one again. */
export async function issueJoinFile(node: string, options: IssueOptions): Promise<JoinFile> {
  const holder = holderOf('node', node);
  const { version, nats, ca } = await admit(holder, findNatsUsers(options, 'issue'), options);
  return { version, node, nats, ca };
}

/** A new API token and a new NATS user, which end the subscriber's old ones. `findApi` gives an operator's access. */
export async function issueSubscriberFile(
  subscriber: string,
  findApi: () => Connection,
  options: IssueOptions,
): Promise<SubscriberFile> {
  const { directory, advertise } = options;
  const holder = holderOf('subscriber', subscriber);
  const [users, connection] = [findNatsUsers(options, 'issue'), findApi()];
  const params = { role: 'subscriber', name: subscriber } as const;
  const { token } = await new ApiClient(connection).call('issueToken', { params });
  // The new token has ended the old one, so the NATS user that was issued with it ends too.
  removeCredential(directory, holder);
  const { version, nats, ca } = await admit(holder, users, options);

  const cluster = readClusterFile(directory);
  const isLocal = cluster !== undefined && connection.api === apiUrl(cluster);
  const api = new URL(isLocal ? apiUrl(cluster, cluster.network.advertised) : connection.api);
  if (advertise !== undefined) api.host = withHost(api.host, advertise);
  const authorities = [...new Set([ca, connection.ca])].join('') || undefined;
  return { version, subscriber, nats, api: api.href.replace(/\/$/, ''), token, ca: authorities };
}

async function admit(
  holder: Holder,
  users: NatsUsers,
  { directory, advertise }: IssueOptions,
): Promise<Omit<JoinFile, 'node'>> {
  const credential = ensureCredential(directory, holder);
  await users.update(credential, 'admitted');
  const servers = users.address.servers.map((server) => (advertise ? withHost(server, advertise) : server));
  return natsAccessOf(credential, { ...users.address, servers });
}

function withHost(server: string, host: string): string {
  return hostAndPort(host, /:(\d+)$/.exec(server)?.[1] ?? '').replace(/:$/, '');
}
