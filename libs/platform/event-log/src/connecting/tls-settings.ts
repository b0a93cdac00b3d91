import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { checkServerIdentity, createSecureContext, type ConnectionOptions, type PeerCertificate } from 'node:tls';
import { messageOf } from '@berth/contracts';
import { urlRefusal, type Environment, type Parameter, type UrlParameters } from './url-parameters';

/** From the weakest to the strictest. */
const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
type Mode = (typeof MODES)[number];
const VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'] as const;

export interface TlsSettings {
  /** Whether plain text will do for a server that refuses TLS. */
  optional: boolean;
  /** Whether to begin with the handshake, without asking the server first. */
  direct: boolean;
  /** Reads the files each time, so that a renewed certificate needs no restart. */
  optionsFor(host: string): ConnectionOptions;
}

/** Guards of libpq that the driver lacks. To connect without one that was asked for would be a silent downgrade. */
function refuseUnsupported(parameters: UrlParameters, variable: (name: string) => string | undefined): void {
  const choices = [
    parameters.choose('channel_binding', variable('PGCHANNELBINDING'), ['disable', 'prefer', 'require']),
    parameters.choose('gssencmode', variable('PGGSSENCMODE'), ['disable', 'prefer', 'require']),
  ];
  const demanded =
    choices.find((choice) => choice?.value === 'require') ??
    parameters.take('require_auth', variable('PGREQUIREAUTH')) ??
    parameters.take('sslcrldir', variable('PGSSLCRLDIR')) ??
    parameters.take('requirepeer');
  if (!demanded) return;
  throw demanded.refusal(
    `is "${demanded.value}", which Berth cannot do.`,
    'Remove it. To be sure of the server, use sslmode=verify-full.',
  );
}

/** The driver's own `ssl` and `PGSSL` take libpq's modes too, and any other word for a full check. */
function driverMode(value: string | undefined): Mode | undefined {
  if (!value) return undefined;
  return value === 'false' ? 'disable' : (MODES.find((mode) => mode === value) ?? 'verify-full');
}

function modeInUrl(parameters: UrlParameters): Mode | undefined {
  const ssl = driverMode(parameters.take('ssl')?.value);
  const required = parameters.choose('requiressl', undefined, ['0', '1'])?.value === '1';
  return parameters.choose('sslmode', undefined, MODES)?.value ?? (required ? 'require' : ssl);
}

/** The strictest that any variable asks for. */
function modeInEnvironment(parameters: UrlParameters, env: Environment): Mode | undefined {
  const asked = [
    parameters.choose('sslmode', 'PGSSLMODE', MODES)?.value,
    driverMode(env.PGSSL),
    env.PGREQUIRESSL === '1' && 'require',
  ];
  return MODES.findLast((mode) => asked.includes(mode));
}

/** One of the files that libpq looks for in `~/.postgresql`. */
function usualFile(home: string, name: string): Parameter | undefined {
  const value = join(home, '.postgresql', name);
  if (!existsSync(value)) return undefined;
  return { value, inUrl: false, refusal: (problem, hint) => urlRefusal(`the default ${name} ${problem}`, hint) };
}

function pemOf(file: Parameter | undefined): string | undefined {
  if (!file) return undefined;
  let text: string;
  try {
    text = readFileSync(file.value, 'utf8');
  } catch (error) {
    throw file.refusal(`cannot be read: ${messageOf(error)}.`);
  }
  if (!text.includes('-----BEGIN ')) throw file.refusal(`names ${file.value}, which is not a PEM file.`);
  return text;
}

/** Unlike Node, libpq takes an address from the common name or a DNS name, if the certificate lists no addresses. */
function checkName(host: string, certificate: PeerCertificate): Error | undefined {
  const names = certificate.subjectaltname?.split(', ') ?? [];
  const named = names.includes(`DNS:${host}`) || (certificate as Partial<PeerCertificate>).subject?.CN === host;
  if (isIP(host) && named && !names.some((name) => name.startsWith('IP Address:'))) return undefined;
  return checkServerIdentity(host, certificate);
}

/** Gives `undefined` for plain text. `docs/operations.md` has the rules, and where they differ from libpq's. */
export function tlsSettingsOf(parameters: UrlParameters, env: Environment, home: string): TlsSettings | undefined {
  const written = modeInUrl(parameters);
  // Variables that are meant for another server must not reach one that is known to need no TLS, such as the embedded one.
  const variable = (name: string): string | undefined => (written === 'disable' ? undefined : name);
  const take = (name: string): Parameter | undefined => parameters.take(name, variable(`PG${name.toUpperCase()}`));
  refuseUnsupported(parameters, variable);

  const [rootCert, crl, namedCert, namedKey] = ['sslrootcert', 'sslcrl', 'sslcert', 'sslkey'].map(take);
  const passphrase = parameters.take('sslpassword')?.value;
  const sendsName = take('sslsni')?.value !== '0';
  const direct = parameters.choose('sslnegotiation', variable('PGSSLNEGOTIATION'), ['postgres', 'direct']);
  const minVersion = parameters.choose('ssl_min_protocol_version', variable('PGSSLMINPROTOCOLVERSION'), VERSIONS);
  const maxVersion = parameters.choose('ssl_max_protocol_version', variable('PGSSLMAXPROTOCOLVERSION'), VERSIONS);

  const system = rootCert?.value === 'system';
  const unsaid = rootCert?.inUrl || namedCert?.inUrl ? 'require' : 'prefer';
  const mode = system ? 'verify-full' : (written ?? modeInEnvironment(parameters, env) ?? unsaid);
  if (mode === 'disable') return undefined;

  const optional = mode === 'allow' || mode === 'prefer';
  const verifies = mode === 'verify-ca' || mode === 'verify-full';
  const usualRoot = verifies && !env.NODE_EXTRA_CA_CERTS ? usualFile(home, 'root.crt') : undefined;
  // A check is of no use where its failure would lead to plain text.
  const authority = system || optional ? undefined : (rootCert ?? usualRoot);
  // Anybody can get a certificate from one of Node's authorities, so with those the name always counts.
  const checksName = mode === 'verify-full' || !authority;
  // As in libpq, a variable may name a client's certificate that is not there.
  const cert = namedCert?.inUrl || existsSync(namedCert?.value ?? '') ? namedCert : usualFile(home, 'postgresql.crt');
  const key = cert && (namedKey ?? usualFile(home, 'postgresql.key'));
  if (cert?.inUrl && !key) throw cert.refusal('needs sslkey as well.');

  const optionsFor = (host: string): ConnectionOptions => ({
    ca: pemOf(authority),
    crl: optional ? undefined : pemOf(crl),
    cert: key && pemOf(cert),
    key: pemOf(key),
    passphrase,
    minVersion: minVersion?.value,
    maxVersion: maxVersion?.value,
    servername: sendsName && !isIP(host) ? host : undefined,
    rejectUnauthorized: verifies || authority !== undefined,
    checkServerIdentity: (_, certificate) => (checksName ? checkName(host, certificate) : undefined),
  });
  refuseUnusable(optionsFor(''));
  return { optional, direct: direct?.value === 'direct', optionsFor };
}

function refuseUnusable(options: ConnectionOptions): void {
  try {
    createSecureContext(options);
  } catch (error) {
    const hint =
      'Check that sslkey is the key of sslcert, that sslpassword opens it, and that sslcrl is a revocation list.';
    throw urlRefusal(`its files for TLS cannot be used: ${messageOf(error)}.`, hint);
  }
}
