import { InputError } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import type { Part } from '@berth/hosting/parts';
import { hostApp, lowerPriority } from '@berth/hosting/process';
import {
  DEFAULT_API_PORT,
  externalServers,
  givenAttachmentKey,
  LOOPBACK,
  makeKeyPair,
  namesOf,
  needsTls,
  ownTlsFiles,
  readAuthority,
  readKeyPair,
  type KeyPair,
  type ListenFlags,
} from '@berth/launcher';
import { pemOf, readCertificates } from '@berth/launcher/pem-file';
import type { RunningApp, ServerUrls, ServiceOptions } from '@berth/service-runtime';
import { say } from '../display/terminal';

export interface ServeFlags extends ListenFlags {
  port?: number;
}

type Service = Exclude<Part, 'api'>;

/** Nothing waits on what these learn, so on a busy machine they yield to placement and the API. */
const BACKGROUND_PARTS: readonly Part[] = ['reputation', 'sizing'];

const services: Record<Service, () => Promise<{ start: (options: ServiceOptions) => Promise<RunningApp> }>> = {
  placement: () => import('@berth/placement-app'),
  reputation: () => import('@berth/reputation-app'),
  sizing: () => import('@berth/sizing-app'),
};

export async function serve(part: Part, flags: ServeFlags): Promise<void> {
  const { databaseUrl, natsUrl } = externalServers();
  if (!databaseUrl || !natsUrl) {
    throw new InputError({
      problem: `${databaseUrl ? 'BERTH_NATS_URL' : 'BERTH_DATABASE_URL'} is not set.`,
      hint: '`berth serve` needs both BERTH_DATABASE_URL and BERTH_NATS_URL. `berth up` starts servers of its own.',
    });
  }
  const servers = { databaseUrl, natsUrl, attachmentKey: givenAttachmentKey() };
  await hostApp(() => (part === 'api' ? startApi(servers, flags) : startService(part, servers, flags)));
}

async function startApi(servers: ServerUrls, flags: ServeFlags): Promise<RunningApp> {
  const { listen: host = LOOPBACK, port = DEFAULT_API_PORT } = flags;
  const tls = await keyPairFor(flags);
  const token = process.env.BERTH_TOKEN || undefined;
  return (await import('@berth/api')).start({
    ...servers,
    host,
    port,
    names: namesOf(flags),
    tls,
    token,
    dns: flags.dns,
  });
}

async function keyPairFor(flags: ListenFlags): Promise<(KeyPair & { ca?: string }) | undefined> {
  const own = ownTlsFiles(flags);
  if (own) return { ...readKeyPair(own, flags.advertise), ca: readAuthority(own) };
  if (!needsTls(flags)) return undefined;
  const { caFile, ...pair } = await makeKeyPair(dataDirectory(), namesOf(flags));
  say(`The API has a certificate that Berth made. Clients trust it with a copy of ${caFile} in BERTH_CA.`);
  return { ...pair, ca: pemOf(readCertificates(caFile)) };
}

async function startService(service: Service, servers: ServerUrls, flags: ServeFlags): Promise<RunningApp> {
  const { listen, port, tlsCert, tlsKey, tlsCa, advertise } = flags;
  if ((tlsCert ?? tlsKey ?? tlsCa ?? advertise) !== undefined) {
    throw new InputError({ problem: `${service} has no certificate.`, hint: 'Only `berth serve api` speaks TLS.' });
  }
  if (flags.dns)
    throw new InputError({ problem: `${service} answers no DNS.`, hint: 'Give --dns to `berth serve api`.' });
  if (listen !== undefined && port === undefined) {
    throw new InputError({ problem: `${service} listens only if it is given --port.` });
  }
  if (needsTls(flags)) {
    throw new InputError({
      problem: `${service} would show its metrics to anyone who can reach ${listen}, with no TLS and no token.`,
      hint: 'Add --insecure to accept that.',
    });
  }
  const monitor = port === undefined ? undefined : { host: listen ?? LOOPBACK, port };
  const app = await (await services[service]()).start({ ...servers, monitor });
  if (BACKGROUND_PARTS.includes(service)) lowerPriority();
  return app;
}
