/* What Berth does about a JetStream that is set up otherwise than it expects. */

import { DECISIONS_STREAM, MiB, REPORTS_STREAM, UnreachableError, type Problem } from '@berth/contracts';
import {
  ErrorCode,
  NatsError,
  type JetStreamManager,
  type NatsConnection,
  type StreamConfig,
  type StreamInfo,
} from 'nats';

/** JetStream's own codes. */
const UNAVAILABLE = 10_008;
const OFF_FOR_ACCOUNT = 10_039;
const OFF = 10_076;
const MAX_BYTES_REQUIRED = 10_113;

const MAX_STREAM_BYTES = 256 * MiB;
/** Two streams of three replicas each then leave a quarter of the account's storage to others. */
const SHARE_OF_ACCOUNT = 1 / 8;

async function allowedBytes(manager: JetStreamManager, replicas = 1): Promise<number> {
  const account = await manager.getAccountInfo();
  const { limits } = account.tiers?.[replicas > 1 ? 'R3' : 'R1'] ?? account;
  // A limit that is not set is negative or 0.
  const bounds = [limits.storage_max_stream_bytes, limits.max_storage * SHARE_OF_ACCOUNT].filter((bytes) => bytes > 0);
  return Math.floor(Math.min(MAX_STREAM_BYTES, ...bounds));
}

/** Makes a stream, with a `max_bytes` if the account demands one, as hosted ones do. */
export async function addStream(manager: JetStreamManager, config: Partial<StreamConfig>): Promise<StreamInfo> {
  try {
    return await manager.streams.add(config);
  } catch (error) {
    if (!(error instanceof NatsError) || error.api_error?.err_code !== MAX_BYTES_REQUIRED) throw error;
    return manager.streams.add({ ...config, max_bytes: await allowedBytes(manager, config.num_replicas) });
  }
}

function problemOf(bus: NatsConnection, { code, api_error: refusal, message }: NatsError): Problem {
  const server = `NATS at ${bus.getServer()}`;
  if (
    refusal
      ? refusal.err_code === OFF || refusal.err_code === OFF_FOR_ACCOUNT
      : code === (ErrorCode.NoResponders as string)
  ) {
    return {
      problem: `${server} has JetStream turned off, at least for this account.`,
      hint: 'Start nats-server with --jetstream. If it has accounts, give this one `jetstream: enabled`.',
    };
  }
  if (refusal?.err_code === UNAVAILABLE || code === (ErrorCode.Timeout as string)) {
    return {
      problem: `JetStream does not answer on ${server}.`,
      hint: bus.info?.cluster
        ? `The cluster ${bus.info.cluster} may have no quorum. Start more than half of its servers, and check their routes.`
        : "Look in the server's log, and check that this user may publish to $JS.API.>.",
    };
  }
  return {
    problem: `${server} did not let Berth set up its streams: ${message}.`,
    hint: `Check that the account's limits and the user's permissions allow ${REPORTS_STREAM} and ${DECISIONS_STREAM}, on disk.`,
  };
}

/** Turns a failure of JetStream's into an error that says what to do. Any other is returned as it is. */
export function explainRefusal(bus: NatsConnection, cause: unknown): unknown {
  return cause instanceof NatsError ? new UnreachableError(problemOf(bus, cause), { cause }) : cause;
}
