import { InputError, UnreachableError } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { readConnection } from '@berth/launcher/connection';
import { pemOf, readCertificates } from '@berth/launcher/pem-file';
import { isAddress, isToken, type Connection } from './connection';

/** The cluster that a command talks to: the one in BERTH_API, or else that of `berth up` on this machine. */
export function findCluster(): Connection {
  const [api, token] = [process.env.BERTH_API?.trim(), process.env.BERTH_TOKEN?.trim()];
  if (token && !isToken(token)) {
    throw new InputError({ problem: 'BERTH_TOKEN holds a space or a character that no token has.' });
  }
  const caFile = process.env.BERTH_CA?.trim();
  const ca = caFile ? pemOf(readCertificates(caFile)) : undefined;
  if (api) return { api: checkedAddress(api), token: token || refuseMissingToken(), ca };

  const local = readConnection();
  if (local) return { api: local.api, token: token || local.token, ca: ca ?? local.ca };
  throw new UnreachableError({
    problem: `No Berth is up in ${dataDirectory()}.`,
    hint: 'Start one with `berth up`, or name another with BERTH_DATA, or with BERTH_API and BERTH_TOKEN.',
  });
}

function checkedAddress(api: string): string {
  if (isAddress(api)) return api;
  throw new InputError({ problem: 'BERTH_API must be an address such as http://127.0.0.1:7070.' });
}

/** The local cluster's token is never sent to an address that was given by hand. */
function refuseMissingToken(): never {
  throw new InputError({ problem: 'BERTH_API is set, but BERTH_TOKEN is not.', hint: 'Set both, or neither.' });
}
