/* From a database URL to a socket. The driver reads a URL otherwise than libpq does, so it is given only the rest. */

import { isIP, isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { tlsSettingsOf, type TlsSettings } from './tls-settings';
import { UrlParameters, urlRefusal, type Environment } from './url-parameters';

const DEFAULT_PORT = '5432';
/** These change neither the server nor how it is trusted, and a link keeps its own pulse. */
const IGNORED = [
  ...['keepalives', 'keepalives_idle', 'keepalives_interval', 'keepalives_count', 'load_balance_hosts'],
  ...['fallback_application_name', 'sslcompression', 'gsslib', 'gssdelegation', 'krbsrvname'],
];
const SESSION_KINDS = ['any', 'read-write', 'primary', 'read-only', 'standby', 'prefer-standby'] as const;
/** The one name like this that a client may set on the server is the exception. */
const ABOUT_TLS = /^(?!ssl_renegotiation_limit$)(ssl|tls)[^.]*$/i;

export interface Address {
  /** A name, an IP address, or the folder of a Unix socket. */
  host: string;
  port: number;
  /** Dialled in place of `host`, which is then only the name that the certificate must have. */
  ip?: string;
}

export interface DatabaseSettings {
  addresses: readonly [Address, ...Address[]];
  /** The driver has defaults for these three. */
  user?: string;
  database?: string;
  password?: string;
  passwordFile: string;
  tls?: TlsSettings;
  /** Holds the driver's own options, and settings for the server such as `options` and `search_path`. */
  driverUrl: string;
}

export function socketPathOf({ host, port }: Address): string | undefined {
  return host.startsWith('/') ? join(host, `.s.PGSQL.${port}`) : undefined;
}

export function describeAddress(address: Address): string {
  const { host, port } = address;
  return socketPathOf(address) ?? `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function addressesOf(parameters: UrlParameters, env: Environment): DatabaseSettings['addresses'] {
  const [hostaddr, port] = [parameters.take('hostaddr'), parameters.take('port', 'PGPORT')];
  const ips = hostaddr?.value.split(',') ?? [];
  const hosts = (parameters.take('host', 'PGHOST') ?? hostaddr)?.value.split(',') ?? [''];
  const ports = port?.value.split(',') ?? [];
  if (hostaddr && (ips.length !== hosts.length || !ips.every(isIP))) {
    throw hostaddr.refusal('must have one IP address for each host.');
  }
  if (port && ports.length > 1 && ports.length !== hosts.length) {
    throw port.refusal('must have one number, or one for each host.');
  }
  const addresses = hosts.map((host, index) => {
    const number = Number(ports[index] || ports[0] || env.PGPORT || DEFAULT_PORT);
    if (Number.isInteger(number) && number >= 1 && number <= 65_535) {
      return { host: host || 'localhost', port: number, ip: ips[index] };
    }
    throw (port?.refusal ?? urlRefusal)('must be a number from 1 to 65535.');
  });
  return addresses as [Address, ...Address[]];
}

function driverUrlOf(parameters: UrlParameters, env: Environment): string {
  for (const name of IGNORED) parameters.take(name);
  const service = parameters.take('service');
  if (service) throw service.refusal('is not read by Berth.', "Write the service's settings into the URL.");
  const kind = parameters.choose('target_session_attrs', 'PGTARGETSESSIONATTRS', SESSION_KINDS)?.value;

  const rest = parameters.rest();
  // The server would refuse a misspelt one too, but only after a login that may have been in plain text.
  const unknown = [...rest.keys()].find((name) => ABOUT_TLS.test(name));
  if (unknown) throw urlRefusal(`${unknown} is not a parameter that Berth knows.`, 'TLS is chosen with sslmode.');
  // The driver does not know `any`, and reads the variable unless it is given something else.
  if (kind && (kind !== 'any' || env.PGTARGETSESSIONATTRS)) {
    rest.set('target_session_attrs', kind === 'any' ? 'primary' : kind);
  }
  return `postgres://localhost/?${rest.toString()}`;
}

function homeOf(env: Environment): string {
  try {
    return env.HOME || homedir();
  } catch {
    // A container may run under an id that has no account.
    return '/';
  }
}

/** Reads a URL and the `PG` variables as libpq does, or throws an `InputError` that names the part at fault. */
export function parseDatabaseUrl(url: string, env: Environment = process.env): DatabaseSettings {
  const [parameters, home] = [new UrlParameters(url, env), homeOf(env)];
  const addresses = addressesOf(parameters, env);
  const tls = tlsSettingsOf(parameters, env, home);
  if (tls && !tls.optional && addresses.some(socketPathOf)) {
    throw urlRefusal('asks for TLS, which a Unix socket does not have.', 'Use sslmode=disable, or name a host.');
  }
  return {
    addresses,
    user: parameters.take('user')?.value,
    database: parameters.take('dbname')?.value,
    password: parameters.take('password', 'PGPASSWORD')?.value,
    passwordFile: parameters.take('passfile', 'PGPASSFILE')?.value ?? join(home, '.pgpass'),
    tls,
    driverUrl: driverUrlOf(parameters, env),
  };
}
