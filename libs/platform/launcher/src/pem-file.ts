import type { KeyObject, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { InputError, messageOf } from '@berth/contracts';

/** What a server presents, as PEM text. */
export interface KeyPair {
  cert: string;
  key: string;
}

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Every command can read BERTH_CA, and few have to. */
const loadCrypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

function readText(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file)).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new InputError({ where: { file }, problem: `cannot be read: ${messageOf(error)}.` });
  }
}

/** The certificates in a file, in its order. A run's BERTH_CA holds the text itself in place of a path. */
export function readCertificates(file: string): [X509Certificate, ...X509Certificate[]] {
  const [first, ...rest] = (file.startsWith('-----BEGIN') ? file : readText(file)).match(CERTIFICATE) ?? [];
  const { X509Certificate } = loadCrypto();
  try {
    return [new X509Certificate(first ?? ''), ...rest.map((text) => new X509Certificate(text))];
  } catch {
    throw new InputError({
      where: { file },
      problem: 'is not a certificate as PEM text in UTF-8.',
      hint: 'It should hold a line "-----BEGIN CERTIFICATE-----".',
    });
  }
}

export function pemOf(certificates: X509Certificate[]): string {
  return certificates.map(String).join('');
}

export function readPrivateKey(file: string): KeyObject {
  const text = readText(file);
  try {
    // Without a passphrase, OpenSSL would ask the terminal for one.
    return loadCrypto().createPrivateKey({ key: text, passphrase: '' });
  } catch {
    throw new InputError({
      where: { file },
      problem: 'is not a private key as PEM text in UTF-8, with no passphrase.',
    });
  }
}
