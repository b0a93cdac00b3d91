import { KeyObject, subtle, type webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { DAY_MS } from '@berth/contracts';
import * as x509 from '@peculiar/x509';
import type { KeyPair } from './pem-file';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const AUTHORITY_DAYS = 7300;
/** The most that Apple's systems accept. */
const SERVER_DAYS = 825;

function validFor(days: number): { notBefore: Date; notAfter: Date } {
  // Another machine's clock may be behind.
  const fromMs = Date.now() - DAY_MS;
  return { notBefore: new Date(fromMs), notAfter: new Date(fromMs + days * DAY_MS) };
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

function pairOf(certificate: x509.X509Certificate, key: webcrypto.CryptoKey): KeyPair {
  return {
    cert: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(key).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

export async function newAuthority(): Promise<KeyPair> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...validFor(AUTHORITY_DAYS),
    name: 'CN=Berth authority',
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return pairOf(certificate, keys.privateKey);
}

export async function signForServer(authority: KeyPair, hosts: string[]): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(authority.cert);
  const secret = x509.PemConverter.decodeFirst(authority.key);
  const { publicKey, privateKey } = await newKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    ...validFor(SERVER_DAYS),
    subject: 'CN=Berth',
    issuer: issuer.subject,
    publicKey,
    signingKey: await subtle.importKey('pkcs8', secret, ALGORITHM, false, ['sign']),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      // Strict clients, such as Python's from 3.13 on, refuse a certificate without this.
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  });
  return pairOf(certificate, privateKey);
}
