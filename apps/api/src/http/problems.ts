import { STATUS_CODES } from 'node:http';
import {
  describeProblem,
  formatBytes,
  InputError,
  limits,
  type DocumentProblem,
  type ProblemCode,
  type ProblemDetails,
} from '@berth/contracts';
import { isDatabaseAway } from '@berth/event-log';
import type { Logger } from '@berth/service-runtime';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { CallerGone } from './caller-gone';

const STATUSES: Record<ProblemCode, number> = {
  invalidRequest: 400,
  invalidDocuments: 400,
  unauthorized: 401,
  forbidden: 403,
  notFound: 404,
  noOutput: 404,
  inUse: 409,
  notRunning: 409,
  tooLarge: 413,
  keyReused: 422,
  tooManyRequests: 429,
  internal: 500,
  nodeUnreachable: 502,
  unavailable: 503,
};

/** How many of each this process has sent, for its metrics. */
export const problemsSent = new Map(Object.keys(STATUSES).map((code) => [code, 0]));

/** A request that the API will not or cannot carry out. */
export class ApiProblem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly errors?: DocumentProblem[],
  ) {
    super(detail);
  }
}

/** `[2].resources.memory: is required`, for the third document or report of a request. */
export function problemLine({ document, path, problem }: DocumentProblem): string {
  return describeProblem({ where: { key: [`[${document}]`, ...path].join('.') }, problem });
}

/** Refuses a request for the first problems of its documents. */
export function documentsRefused(problems: DocumentProblem[], code: ProblemCode = 'invalidDocuments'): ApiProblem {
  const first = problems.slice(0, limits.problems);
  return new ApiProblem(code, first.map(problemLine).join('\n'), first);
}

export function sendProblem(reply: FastifyReply, { code, message: detail, errors }: ApiProblem): void {
  problemsSent.set(code, (problemsSent.get(code) ?? 0) + 1);
  const status = STATUSES[code];
  const body: ProblemDetails = { type: 'about:blank', title: STATUS_CODES[status] ?? '', status, detail, code, errors };
  if (code === 'unauthorized') reply.header('www-authenticate', 'Bearer realm="berth"');
  if (code === 'unavailable') reply.header('retry-after', 1);
  reply.code(status).type('application/problem+json').send(body);
}

/** Words the refusals of Fastify and Nest. */
function frameworkProblem(error: HttpException, { request }: FastifyReply): ApiProblem {
  switch (error.getStatus()) {
    case STATUSES.notFound:
      return new ApiProblem('notFound', `There is no route ${request.method} ${request.url.replace(/\?.*/, '')}.`);
    case STATUSES.tooLarge:
      return new ApiProblem(
        'tooLarge',
        `The body is past the limit of ${formatBytes(request.routeOptions.bodyLimit)}.`,
      );
    default:
      return new ApiProblem('invalidRequest', error.message);
  }
}

/** Answers every failure with a problem document. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly logger: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    if (error instanceof CallerGone) return;
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    sendProblem(reply, this.problemOf(error, reply));
  }

  private problemOf(error: unknown, reply: FastifyReply): ApiProblem {
    if (error instanceof ApiProblem) return error;
    // Such as a missing archive file. It says what to do, and asking again will not help.
    if (error instanceof InputError) return new ApiProblem('invalidRequest', error.message);
    if (error instanceof HttpException && error.getStatus() < STATUSES.internal) return frameworkProblem(error, reply);
    if (isDatabaseAway(error)) {
      return new ApiProblem('unavailable', 'The database does not answer.');
    }
    this.logger.error({ err: error, route: reply.request.routeOptions.url }, 'A request failed.');
    return new ApiProblem('internal', "Berth failed unexpectedly. The API's log has the details.");
  }
}
