import type { ClientRequest, IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  messageOf,
  SECOND_MS,
  UnreachableError,
  type Problem,
  type ProblemCode,
  type ProblemDetails,
  type RequestPart,
  type Route,
} from '@berth/contracts';
import type { Connection } from './connection';

/** Longer than the longest poll, and than the largest apply takes. */
const ANSWER_WITHIN_MS = 90 * SECOND_MS;
const CONNECT_WITHIN_MS = 10 * SECOND_MS;
const FIRST_PAUSE_MS = 50;
const MAX_PAUSE_MS = 500;
/** For how long in all a request waits for its token's rate limit. */
const WAIT_FOR_LIMIT_MS = 60 * SECOND_MS;

export interface SendOptions {
  /** For how long to try again while the API or its database is away. */
  patienceMs?: number;
  /** Limits `patienceMs` to the failures for which it holds. */
  retryIf?: (error: UnreachableError) => boolean;
  /** Called when a request first fails and will be tried again. */
  onAway?: (error: UnreachableError) => void;
  signal?: AbortSignal;
  idempotencyKey?: string;
}

/** It need only differ from the token's other keys, and `node:crypto` is slow to load. */
export function newIdempotencyKey(): string {
  return [Date.now(), process.pid, Math.random(), Math.random()].map((part) => part.toString(36)).join('-');
}

/** The API refused a request. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly problem: ProblemDetails,
    /** After `tooManyRequests`: when the token may call again. */
    readonly retryAfterMs?: number,
  ) {
    super(problem.detail);
  }

  /** `ApiError.is(error, 'notFound')` */
  static is(error: unknown, ...codes: ProblemCode[]): error is ApiError {
    return error instanceof ApiError && codes.includes(error.problem.code);
  }
}

type Parts = Partial<Record<RequestPart, unknown>>;

type Address = readonly [method: Route['method'], path: string];

function urlOf(api: string, pattern: string, { params, query }: Parts): string {
  const path = pattern.replace(/:(\w+)/g, (_, name: string) =>
    encodeURIComponent(String((params as Record<string, unknown>)[name])),
  );
  const given = Object.entries<unknown>({ ...(query as object) }).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)])).toString();
  return `${api.replace(/\/$/, '')}${path}${search && `?${search}`}`;
}

/**
 * A request on its way. Each wait on it has a time limit, and a failure is an `UnreachableError`. It does without
 * `fetch`, which takes longer to load than Node does, and cannot be told whom to trust.
 */
export class Exchange {
  private request?: ClientRequest;
  private response?: IncomingMessage;
  private readonly abort = (): void => void (this.response ?? this.request)?.destroy(new Error('no answer in time'));

  constructor(
    private readonly connection: Connection,
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener('abort', this.abort);
  }

  /** Gives the answer unless it is a refusal, or not of the type that `accept` names. */
  async open(
    address: Address,
    parts: Parts,
    headers: { accept: string } & Record<string, string>,
  ): Promise<IncomingMessage> {
    const response = await this.within(ANSWER_WITHIN_MS, () => this.send(address, parts, headers));
    const {
      statusCode: status = 0,
      headers: { 'content-type': type, 'retry-after': retryAfter },
    } = response;
    if (status >= 200 && status < 300 && type?.startsWith(headers.accept)) return response;
    if (!type?.startsWith('application/problem+json')) {
      this.close();
      throw new UnreachableError({
        problem: `What answers at ${this.connection.api} is not Berth's API (status ${status}).`,
      });
    }
    const problem = (await this.readJson(response)) as ProblemDetails;
    if (problem.code === 'unavailable') throw new UnreachableError({ problem: problem.detail }, { cause: problem });
    if (problem.code !== 'tooManyRequests') throw new ApiError(problem);
    throw new ApiError(problem, (Number(retryAfter) || 1) * SECOND_MS);
  }

  readText(response: IncomingMessage): Promise<string> {
    return this.within(ANSWER_WITHIN_MS, () => textOf(response));
  }

  readJson(response: IncomingMessage): Promise<unknown> {
    return this.within(ANSWER_WITHIN_MS, async (): Promise<unknown> => JSON.parse(await textOf(response)));
  }

  async within<T>(timeoutMs: number, step: () => Promise<T>): Promise<T> {
    const timer = setTimeout(this.abort, timeoutMs);
    try {
      return await step();
    } catch (cause) {
      this.signal?.throwIfAborted();
      throw new UnreachableError(noAnswer(this.connection.api, cause), { cause });
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.signal?.removeEventListener('abort', this.abort);
    // After a whole answer, the connection is kept for the next request.
    if (!this.response?.readableEnded) this.request?.destroy();
  }

  private send([method, path]: Address, parts: Parts, own: Record<string, string>): Promise<IncomingMessage> {
    const { api, token, ca } = this.connection;
    // TLS is loaded only where it is spoken.
    const protocol = process.getBuiltinModule(api.startsWith('https:') ? 'node:https' : 'node:http');
    const body = parts.body === undefined ? undefined : Buffer.from(JSON.stringify(parts.body));
    const headers = {
      authorization: `Bearer ${token.trim()}`,
      ...(body && { 'content-type': 'application/json', 'content-length': body.length }),
      ...own,
    };
    return new Promise((resolve, reject) => {
      const options = { method, headers, ca, timeout: CONNECT_WITHIN_MS };
      const request = (protocol as typeof import('node:https')).request(urlOf(api, path, parts), options);
      this.request = request;
      request.on('timeout', () => {
        if (request.socket?.connecting) this.abort();
      });
      request.on('response', (response) => {
        // Whoever reads it later still learns of the error.
        this.response = response.on('error', () => undefined);
        resolve(response);
      });
      request.on('error', reject).end(body);
    });
  }
}

function textOf(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on('data', (chunk: Buffer) => chunks.push(chunk));
    response.on('error', reject).on('end', () => resolve(Buffer.concat(chunks).toString()));
  });
}

/** Says what to try, when the failure suggests a mistake about TLS. */
function noAnswer(api: string, cause: unknown): Problem {
  const { code = '' } = cause as { code?: string };
  const message = messageOf(cause) || code;
  if (message.includes('wrong version number')) {
    return { problem: `What answers at ${api} does not speak TLS.`, hint: 'Try http://.' };
  }
  const problem = `Berth does not answer at ${api} (${message}).`;
  if (/SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code)) {
    return { problem, hint: 'Trust the authority that signed its certificate. BERTH_CA names that file to `berth`.' };
  }
  const mayWantTls = code === 'ECONNRESET' && /^http:\/\/(?!127\.0\.0\.1|localhost)/.test(api);
  return { problem, hint: mayWantTls ? 'If it speaks TLS, use https://.' : undefined };
}

/** Nothing listens at the address, so the request was never sent. */
export function wasRefused(error: UnreachableError): boolean {
  return (error.cause as { code?: string } | undefined)?.code === 'ECONNREFUSED';
}

/**
 * Paces the attempts at a cluster that is away, while `patienceMs` lasts, counted from the first failure.
 * A rate limit is always waited for, since the refused request has changed nothing.
 */
export class Patience {
  private deadlineMs?: number;
  private pauseMs = FIRST_PAUSE_MS;
  private limitedMs = 0;

  constructor(private readonly options: SendOptions) {}

  /** Resolves when it is time for another attempt, and throws `error` if there is to be none. */
  async endure(error: unknown): Promise<void> {
    const { patienceMs, retryIf, onAway, signal } = this.options;
    if (error instanceof ApiError && error.retryAfterMs !== undefined) {
      this.limitedMs += error.retryAfterMs;
      if (this.limitedMs > WAIT_FOR_LIMIT_MS) throw error;
      return sleep(error.retryAfterMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
    if (!(error instanceof UnreachableError) || !patienceMs || retryIf?.(error) === false) throw error;
    if (this.deadlineMs === undefined) onAway?.(error);
    this.deadlineMs ??= performance.now() + patienceMs;
    if (performance.now() >= this.deadlineMs) throw error;
    await new Promise((resolve) => setTimeout(resolve, this.pauseMs));
    this.pauseMs = Math.min(2 * this.pauseMs, MAX_PAUSE_MS);
  }
}

export async function send(
  connection: Connection,
  address: Address,
  parts: Parts,
  options: SendOptions,
): Promise<unknown> {
  const { signal, idempotencyKey } = options;
  const headers = {
    accept: 'application/json',
    ...(idempotencyKey !== undefined && { 'idempotency-key': idempotencyKey }),
  };
  for (const patience = new Patience(options); ;) {
    signal?.throwIfAborted();
    const exchange = new Exchange(connection, signal);
    try {
      return await exchange.readJson(await exchange.open(address, parts, headers));
    } catch (error) {
      await patience.endure(error);
    } finally {
      exchange.close();
    }
  }
}
