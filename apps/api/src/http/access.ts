import { isIP } from 'node:net';
import { routes, RUN_TOKEN_PREFIX, type Role, type Route } from '@berth/contracts';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Caller, Tokens } from '../credentials/tokens';
import type { RunTokens } from '../run-tokens/run-tokens';
import { sha256 } from '../sha256';
import type { Allowances } from './allowances';
import { ApiProblem, sendProblem } from './problems';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every route that wants a token. */
    caller?: Caller;
  }
}

/** Health checks, the API's descriptions and the dashboard's own files, none of which holds anything of the cluster's. */
const OPEN_ROUTES = /^\/(|healthz|readyz|(openapi|asyncapi|apply\.schema)\.json|(assets|ui)(\/.*)?)$/;

const ROLES_BY_ROUTE = new Map(
  Object.values<Route>(routes).map(({ method, path, roles }) => [`${method} ${path}`, roles]),
);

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

/** What `routes` does not describe, such as `/metrics`, is closed to those who may not read. */
function rolesFor(method: string, path: string): readonly Role[] {
  const verb = method === 'HEAD' ? 'GET' : method;
  return ROLES_BY_ROUTE.get(`${verb} ${path}`) ?? (verb === 'GET' ? ['reader', 'operator'] : ['operator']);
}

interface Access {
  tokens: Tokens;
  runTokens: RunTokens;
  allowances: Allowances;
  listensOn: string;
}

export async function authenticate(
  request: FastifyRequest,
  reply: FastifyReply,
  { tokens, runTokens, allowances, listensOn }: Access,
): Promise<void> {
  // The route's pattern, which no spelling of the address can change.
  const path = request.routeOptions.url;
  if (path === undefined || OPEN_ROUTES.test(path)) return;
  // The metrics name no node or workload.
  if (path === '/metrics' && isLoopback(listensOn)) return;

  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (token === undefined) throw new ApiProblem('unauthorized', 'Send the header "Authorization: Bearer TOKEN".');
  const digest = sha256(token);
  const keeper = token.startsWith(RUN_TOKEN_PREFIX) ? runTokens : tokens;
  const caller = await keeper.callerOf(digest);
  if (caller instanceof ApiProblem) throw caller;
  allowances.charge(caller, reply);
  const allowed = rolesFor(request.method, path);
  if (!allowed.includes(caller.role)) {
    const needed = `This needs the role ${allowed.join(' or ')}`;
    const holder = caller.run === undefined ? caller.name : 'a run';
    throw new ApiProblem('forbidden', `${needed}, and the token of ${holder} has the role ${caller.role}.`);
  }
  request.caller = caller;

  // An event stream or a long poll would otherwise outlast its token.
  if (request.method === 'GET' && !reply.raw.destroyed) {
    const stopWatching = keeper.watch(digest, (refusal) => cutOff(reply, refusal));
    reply.raw.once('close', stopWatching);
  }
}

/** Answers a request that still waits. A stream gets the reason as a comment, and is then closed. */
function cutOff(reply: FastifyReply, refusal: ApiProblem): void {
  const { raw } = reply;
  if (!raw.headersSent) {
    sendProblem(reply, refusal);
    return;
  }
  if (!raw.writableEnded) raw.write(`: ${refusal.message}\n\n`);
  setImmediate(() => raw.destroy());
}
