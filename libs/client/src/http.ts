import {
  messageOf,
  SECOND_MS,
  UnreachableError,
  type ProblemCode,
  type ProblemDetails,
  type RequestPart,
  type Route,
} from '@berth/contracts';

/** Longer than the longest poll, and than the largest apply takes. */
const ANSWER_WITHIN_MS = 90 * SECOND_MS;
const FIRST_PAUSE_MS = 50;
const MAX_PAUSE_MS = 500;

export interface Connection {
  /** Such as `http://127.0.0.1:7070`. */
  api: string;
  token: string;
}

export interface SendOptions {
  /** For how long to try again while the API or its database is away. */
  patienceMs?: number;
  /** Called when a request first fails and will be tried again. */
  onAway?: (error: UnreachableError) => void;
  signal?: AbortSignal;
  idempotencyKey?: string;
}

/** The API refused a request. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(readonly problem: ProblemDetails) {
    super(problem.detail);
  }

  /** `ApiError.is(error, 'notFound')` */
  static is(error: unknown, ...codes: ProblemCode[]): error is ApiError {
    return error instanceof ApiError && codes.includes(error.problem.code);
  }
}

type Parts = Partial<Record<RequestPart, unknown>>;

function urlOf(api: string, route: Route, { params, query }: Parts): string {
  const path = route.path.replace(':id', () => encodeURIComponent((params as { id: string }).id));
  const given = Object.entries<unknown>({ ...(query as object) }).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)])).toString();
  return `${api.replace(/\/$/, '')}${path}${search && `?${search}`}`;
}

async function attempt(connection: Connection, route: Route, parts: Parts, options: SendOptions): Promise<unknown> {
  const { api, token } = connection;
  const { signal, idempotencyKey } = options;
  const stop = new AbortController();
  const abort = (): void => stop.abort(new Error('no answer in time'));
  const timer = setTimeout(abort, ANSWER_WITHIN_MS);
  signal?.addEventListener('abort', abort);

  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(urlOf(api, route, parts), {
      method: route.method,
      headers: {
        authorization: `Bearer ${token}`,
        ...(parts.body !== undefined && { 'content-type': 'application/json' }),
        ...(idempotencyKey !== undefined && { 'idempotency-key': idempotencyKey }),
      },
      body: JSON.stringify(parts.body),
      redirect: 'manual',
      signal: stop.signal,
    });
    answer = await (response.headers.get('content-type')?.includes('json') ? response.json() : response.body?.cancel());
  } catch (error) {
    signal?.throwIfAborted();
    const cause = (error instanceof Error ? error.cause : undefined) ?? error;
    throw new UnreachableError({ problem: `Berth does not answer at ${api} (${messageOf(cause)}).` }, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }

  if (response.ok && answer !== undefined) return answer;
  if (!response.headers.get('content-type')?.startsWith('application/problem+json')) {
    throw new UnreachableError({ problem: `What answers at ${api} is not Berth's API (status ${response.status}).` });
  }
  const problem = answer as ProblemDetails;
  throw problem.code === 'unavailable' ? new UnreachableError({ problem: problem.detail }) : new ApiError(problem);
}

/** Nothing listens at the address, so the request was never sent. */
export function wasRefused(error: UnreachableError): boolean {
  return (error.cause as { code?: string } | undefined)?.code === 'ECONNREFUSED';
}

/** Sends a request, and again while `patienceMs` lasts, counted from the first failure. */
export async function send(connection: Connection, route: Route, parts: Parts, options: SendOptions): Promise<unknown> {
  let deadlineMs: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
    options.signal?.throwIfAborted();
    try {
      return await attempt(connection, route, parts, options);
    } catch (error) {
      if (!(error instanceof UnreachableError) || !options.patienceMs) throw error;
      if (deadlineMs === undefined) options.onAway?.(error);
      deadlineMs ??= Date.now() + options.patienceMs;
      if (Date.now() >= deadlineMs) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}
