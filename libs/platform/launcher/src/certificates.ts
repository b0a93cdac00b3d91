import { existsSync, mkdirSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { InputError } from '@berth/contracts';
import { replaceFileSync } from '@berth/files';
import { pemOf, readCertificates, readPrivateKey, type KeyPair } from './pem-file';

export const TLS_FOLDER = 'tls';

/** Where a certificate lies. Without `caFile`, clients trust it through the system's authorities. */
export interface TlsFiles {
  certFile: string;
  keyFile: string;
  caFile?: string;
}

function tlsFile(directory: string, name: string): string {
  mkdirSync(join(directory, TLS_FOLDER), { recursive: true, mode: 0o700 });
  return join(directory, TLS_FOLDER, name);
}

/** Refuses here what would otherwise be a failed handshake on some other machine. */
export function readKeyPair({ certFile, keyFile }: TlsFiles, host?: string): KeyPair {
  const chain = readCertificates(certFile);
  const [own] = chain;
  const key = readPrivateKey(keyFile);
  const where = { file: certFile };
  if (!own.checkPrivateKey(key)) {
    throw new InputError({ where, problem: `does not begin with the certificate of the key in ${keyFile}.` });
  }
  if (Date.parse(own.validTo) < Date.now()) throw new InputError({ where, problem: `expired on ${own.validTo}.` });
  if (host !== undefined && !(isIP(host) ? own.checkIP(host) : own.checkHost(host))) {
    throw new InputError({
      where,
      problem: `is for ${own.subjectAltName ?? own.subject}, and not for ${host}.`,
      hint: 'Give --advertise a name that the certificate holds.',
    });
  }
  return { cert: pemOf(chain), key: key.export({ type: 'pkcs8', format: 'pem' }).toString() };
}

/** What clients must trust: the authority that was named, or else a root at the end of the certificate's own file. */
export function readAuthority({ certFile, caFile }: TlsFiles): string | undefined {
  const last = readCertificates(certFile).at(-1);
  if (caFile === undefined) return last?.verify(last.publicKey) ? pemOf([last]) : undefined;
  const authorities = readCertificates(caFile);
  if (authorities.some(({ publicKey }) => last?.verify(publicKey))) return pemOf(authorities);
  throw new InputError({ where: { file: caFile }, problem: `holds no authority that signed ${certFile}.` });
}

/** Puts a certificate where the servers that `berth up` runs will read it. */
export function storeKeyPair(directory: string, { cert, key }: KeyPair): TlsFiles {
  const files = { certFile: tlsFile(directory, 'server.pem'), keyFile: tlsFile(directory, 'server-key.pem') };
  replaceFileSync(files.certFile, cert);
  replaceFileSync(files.keyFile, key);
  return files;
}

export function storeAuthority(directory: string, ca: string): string {
  const file = tlsFile(directory, 'trusted.pem');
  replaceFileSync(file, ca);
  return file;
}

/**
 * Signs a certificate for the hosts with the directory's own authority, which it makes the first time. Clients trust
 * the authority, so join files outlast each certificate.
 */
export async function makeKeyPair(directory: string, hosts: string[]): Promise<KeyPair & { caFile: string }> {
  const { newAuthority, signForServer } = await import('./authority');
  const [caFile, keyFile] = [tlsFile(directory, 'authority.pem'), tlsFile(directory, 'authority-key.pem')];
  if (!existsSync(caFile) || !existsSync(keyFile)) {
    const { cert, key } = await newAuthority();
    replaceFileSync(keyFile, key);
    replaceFileSync(caFile, cert);
  }
  return { ...(await signForServer(readKeyPair({ certFile: caFile, keyFile }), [...new Set(hosts)])), caFile };
}
