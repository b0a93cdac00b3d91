import { join } from 'node:path';
import type { JoinFile } from '@berth/contracts';
import {
  agentDirectory,
  hostAndPort,
  LOOPBACK,
  writeStoredFile,
  type ClusterFile,
  type ListenFlags,
  type ProcessSpec,
  type ServerUrls,
} from '@berth/launcher';
import { parts } from '../parts';

/** Credentials travel in the environment or in a file, because every user of the machine can read an argument list. */
export function partSpecs(
  berthScript: string,
  { api, network }: ClusterFile,
  { databaseUrl, natsUrl }: ServerUrls,
  { dns }: ListenFlags,
  attachmentKey: string,
): ProcessSpec[] {
  const servers = { BERTH_DATABASE_URL: databaseUrl, BERTH_NATS_URL: natsUrl };
  const keyed = { ...servers, BERTH_ATTACHMENT_KEY: attachmentKey };
  const { listen, advertised, tls } = network;
  const authority = tls?.caFile === undefined ? [] : ['--tls-ca', tls.caFile];
  const security = tls ? ['--tls-cert', tls.certFile, '--tls-key', tls.keyFile, ...authority] : ['--insecure'];
  const apiFlags = ['--port', String(api.port), '--listen', listen, '--advertise', advertised, ...security];
  if (dns) apiFlags.push('--dns', hostAndPort(dns.host, dns.port));
  return parts.map((part) =>
    part === 'api'
      ? berthChild(berthScript, part, ['serve', part, ...apiFlags], { ...keyed, BERTH_TOKEN: api.token })
      : // Mending a service that cannot fold the log needs the database, so the rest must stay up.
        {
          ...berthChild(berthScript, part, ['serve', part], part === 'placement' ? keyed : servers),
          startsDespiteBug: true,
        },
  );
}

/** On a network, other machines reach its runs where they reach the API. */
export function agentSpec(
  berthScript: string,
  directory: string,
  joinFile: JoinFile,
  { network }: ClusterFile,
): ProcessSpec {
  const advertise = network.advertised === LOOPBACK ? [] : ['--advertise', network.advertised];
  const file = join(directory, 'join.json');
  writeStoredFile(file, joinFile);
  return berthChild(
    berthScript,
    'agent',
    ['agent', '--join', file, '--state-dir', agentDirectory(directory, joinFile.node), '--protect-disk', ...advertise],
    {},
  );
}

function berthChild(berthScript: string, name: string, args: string[], secrets: NodeJS.ProcessEnv): ProcessSpec {
  const { BERTH_DATABASE_URL, BERTH_NATS_URL, BERTH_TOKEN, BERTH_ATTACHMENT_KEY, ...inherited } = process.env;
  return {
    name,
    command: process.execPath,
    args: [berthScript, ...args],
    options: { env: { ...inherited, ...secrets } },
    stopSignal: 'SIGTERM',
  };
}
