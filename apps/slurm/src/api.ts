import {
  ApiClient,
  newIdempotencyKey,
  routeAddresses,
  type Calls,
  type Connection,
  type ListFilters,
} from '@berth/client';
import { findCluster } from '@berth/client/find-cluster';
import { limits, SECOND_MS, type ListName, type UnreachableError, type Views } from '@berth/contracts';

/** Enough for a restart of the API. */
const PATIENCE_MS = 10 * SECOND_MS;

/** The API's client, as Slurm's commands use it: it waits for an API that restarts, and makes no change twice. */
export class Api {
  constructor(
    readonly connection: Connection = findCluster(),
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  call<Name extends keyof Calls>(name: Name, request: Calls[Name]['request']): Promise<Calls[Name]['answer']> {
    return this.clientFor(name).call(name, request);
  }

  list<Name extends ListName>(name: Name, filters?: ListFilters<Name>): Promise<Views[Name][]> {
    return this.clientFor(name).list(name, { ...filters, limit: limits.pageItems });
  }

  private clientFor(route: keyof Calls): ApiClient {
    const idempotencyKey = route === 'apply' ? newIdempotencyKey() : undefined;
    const canRepeat = routeAddresses[route][0] === 'GET' || idempotencyKey !== undefined;
    const retryIf = (error: UnreachableError): boolean => {
      const { code = '' } = (error.cause ?? {}) as { code?: string };
      return code === 'ECONNREFUSED' || (canRepeat && ['ECONNRESET', 'EPIPE', 'unavailable'].includes(code));
    };
    return new ApiClient(this.connection, { patienceMs: this.patienceMs, idempotencyKey, retryIf });
  }
}
