import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { firstVersion, InputError, nodeId } from '@berth/contracts';
import * as z from 'zod';
import { DEFAULT_API_PORT } from './connection';
import { hostAndPort, network, ON_LOOPBACK } from './network';
import { choosePort, isPortFree, LOOPBACK } from './ports';
import { readStoredFile, writeStoredFile } from './stored-file';

export const CLUSTER_FILE = 'cluster.json';

const server = z.object({ port: z.int(), password: z.string() });

const clusterFile = z.object({
  /** The version of the whole data directory. */
  version: firstVersion,
  api: z.object({ port: z.int(), token: z.string() }),
  /** The local agent's id. It outlasts a change of host name, which would otherwise strand the agent's runs. */
  node: nodeId,
  postgres: server,
  nats: server,
  /** Of the latest start. Each start listens on loopback unless it is told otherwise. */
  network: network.default(ON_LOOPBACK),
});

/** What stays the same from one start to the next. */
export type ClusterFile = z.infer<typeof clusterFile>;
export type ServerAccess = z.infer<typeof server>;

export function newSecret(): string {
  return randomBytes(24).toString('hex');
}

export function nodeIdOfHost(host: string): string {
  return host.replace(/[^\w-]/g, '-').slice(0, 128) || 'local';
}

export function apiUrl({ api, network }: ClusterFile, host = network.local): string {
  return `${network.tls ? 'https' : 'http'}://${hostAndPort(host, api.port)}`;
}

export function readClusterFile(directory: string): ClusterFile | undefined {
  const hint = 'Use the release and the account that made this directory, or set BERTH_DATA to another.';
  return readStoredFile(join(directory, CLUSTER_FILE), clusterFile, hint);
}

/** Keeps the secrets, and each port that is still free. An `apiPort` of 0 means any, the last one if possible. */
export async function renewClusterFile(
  directory: string,
  apiPort?: number,
  network = ON_LOOPBACK,
): Promise<ClusterFile> {
  const { listen } = network;
  const last = readClusterFile(directory);
  if (apiPort && !(await isPortFree(apiPort, listen))) {
    throw new InputError({
      problem: `Port ${apiPort} is in use, or not allowed to this user.`,
      hint: 'Give --port another, or 0 for any free one.',
    });
  }
  const api = apiPort || (await choosePort(listen, last?.api.port ?? (apiPort === 0 ? undefined : DEFAULT_API_PORT)));
  const nats = await choosePort(listen, last?.nats.port, [api]);
  const postgres = await choosePort(LOOPBACK, last?.postgres.port, [api, nats]);
  const cluster: ClusterFile = {
    version: 1,
    api: { port: api, token: last?.api.token ?? newSecret() },
    node: last?.node ?? nodeIdOfHost(hostname()),
    postgres: { port: postgres, password: last?.postgres.password ?? newSecret() },
    nats: { port: nats, password: last?.nats.password ?? newSecret() },
    network,
  };
  writeStoredFile(join(directory, CLUSTER_FILE), cluster);
  return cluster;
}
