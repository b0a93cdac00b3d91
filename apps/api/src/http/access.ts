import { isIP } from 'node:net';
import type { FastifyRequest } from 'fastify';
import type { Caller, Tokens } from '../tokens';
import { ApiProblem } from './problems';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every route that wants a token. */
    caller?: Caller;
  }
}

const OPEN_ROUTES = new Set(['/healthz', '/readyz']);

function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host.toLowerCase()) || (isIP(host) === 4 && host.startsWith('127.'));
}

/**
 * Keeps web pages out. A page can point a name of its own at loopback, which shows in Host; on any other address Berth
 * cannot know its own names, and the token has to do.
 */
export function checkSite({ hostname, host, headers: { origin } }: FastifyRequest, listensOn: string): void {
  if (isLoopback(listensOn) && !isLoopback(hostname)) {
    throw new ApiProblem('forbidden', 'This API listens on loopback, so Host must be localhost or a loopback address.');
  }
  if (origin !== undefined && !(URL.canParse(origin) && new URL(origin).host === host.toLowerCase())) {
    throw new ApiProblem('forbidden', 'Pages from another origin may not call this API.');
  }
}

export async function authenticate(request: FastifyRequest, tokens: Tokens): Promise<void> {
  const route = request.routeOptions.url;
  if (route === undefined || OPEN_ROUTES.has(route)) return;

  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (token === undefined) throw new ApiProblem('unauthorized', 'Send the header "Authorization: Bearer TOKEN".');
  request.caller = await tokens.callerOf(token);
  if (!request.caller) throw new ApiProblem('unauthorized', 'This cluster does not know the token.');
  if (request.caller.role !== 'operator') throw new ApiProblem('forbidden', "This needs an operator's token.");
}
