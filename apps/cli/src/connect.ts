import { ApiClient, ApiError } from '@berth/client';
import { findCluster } from '@berth/client/find-cluster';
import { MINUTE_MS } from '@berth/contracts';
import { say } from './display/terminal';

const PATIENCE_MS = MINUTE_MS;

/** A client that fails at once if the cluster is away. */
export function connect(): ApiClient {
  return new ApiClient(findCluster(), { onAway: ({ message }) => say(`${message} Waiting for it…`) });
}

/** For commands that stay: once they have reached the cluster, they ride out a restart. */
export function patiently(client: ApiClient): ApiClient {
  return client.with({ patienceMs: PATIENCE_MS });
}

export function ifFound<Item>(request: Promise<Item>): Promise<Item | undefined> {
  return request.catch((error: unknown) => {
    if (ApiError.is(error, 'notFound')) return undefined;
    throw error;
  });
}
