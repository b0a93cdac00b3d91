import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { messageOf } from '@berth/contracts';
import { describeAddress, socketPathOf, type Address } from './database-url';
import type { TlsSettings } from './tls-settings';

/** The protocol's SSLRequest, which the server answers with the one letter S or N. */
const TLS_REQUEST = Buffer.from('0000000804d2162f', 'hex');
const ANSWER_WITHIN_MS = 10_000;

export const TLS_NOT_OFFERED = 'CONNECT_TLS_NOT_OFFERED';
export const TLS_FAILED = 'CONNECT_TLS_FAILED';

/** A server, and how to speak to it: in plain text, if there is no `tls`. */
export interface Route extends Address {
  tls?: TlsSettings;
}

export function connectionError(message: string, code = 'CONNECTION_LOST'): Error {
  return Object.assign(new Error(message), { code });
}

/** Unlike `once`, it also ends when the socket is closed without an error, or stays silent. */
function next(socket: Socket, event: 'connect' | 'data' | 'secureConnect'): Promise<unknown> {
  const silent = (): void => void socket.destroy(connectionError(`no answer in ${ANSWER_WITHIN_MS / 1000} s`));
  const timer = setTimeout(silent, ANSWER_WITHIN_MS).unref();
  return new Promise((resolve, reject) => {
    socket.once(event, resolve).on('error', reject);
    socket.once('close', () => reject(connectionError('the connection was closed')));
  }).finally(() => clearTimeout(timer));
}

function tlsFailure(error: unknown): Error {
  const { code = '', reason = messageOf(error) } = error as { code?: string; reason?: string };
  const advice = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code) ? '; name its authority in sslrootcert' : '';
  return connectionError(`TLS failed: ${reason.trim()}${advice}`, TLS_FAILED);
}

async function secure(
  socket: Socket,
  route: Route,
  tls: TlsSettings,
  opened: (socket: Socket) => void,
): Promise<Socket> {
  if (!tls.direct) {
    socket.write(TLS_REQUEST);
    // Anything after the letter would be plain text that nobody vouches for.
    const answer = String(await next(socket, 'data'));
    if (answer === 'N') {
      const problem = `${describeAddress(route)} does not offer TLS, which the URL or PGSSLMODE asks for`;
      throw connectionError(problem, TLS_NOT_OFFERED);
    }
    if (answer !== 'S') throw connectionError('the server did not answer a request for TLS as PostgreSQL does');
  }
  try {
    const secured = connectTls({ ...tls.optionsFor(route.host), socket, ALPNProtocols: ['postgresql'] });
    opened(secured);
    await next(secured, 'secureConnect');
    return secured;
  } catch (error) {
    throw tlsFailure(error);
  }
}

/** A socket that is ready for the login. `opened` is told of each socket at once, so that the caller can end it. */
export async function dial(route: Route, opened: (socket: Socket) => void): Promise<Socket> {
  const { host, ip = host, port, tls } = route;
  const path = socketPathOf(route);
  const socket = path ? connect(path) : connect(port, ip);
  opened(socket);
  try {
    await next(socket, 'connect');
    // The driver reads `host` and `port` for its messages.
    return Object.assign(tls ? await secure(socket, route, tls, opened) : socket, { host, port });
  } catch (error) {
    socket.destroy();
    // A server that is stopped has removed its socket, and ENOENT alone would not say that it is away.
    throw path ? connectionError(messageOf(error)) : error;
  }
}
