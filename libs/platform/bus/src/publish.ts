import { isCommand, subjects, type CommandType, type DecisionType, type PublishedEvent } from '@berth/contracts';
import { createInbox, headers, type ApiError, type Msg, type NatsConnection } from 'nats';
import { unlessReconnected } from './reconnects';
import { dropOldDecisions, isStoreAtLimit } from './store-room';

const ACKNOWLEDGED_WITHIN_MS = 10_000;

interface Encoded {
  decision: PublishedEvent<DecisionType>;
  body: Uint8Array;
}

function encode(event: PublishedEvent, dataJson?: string): Uint8Array {
  if (dataJson === undefined) return Buffer.from(JSON.stringify(event));
  const envelope = JSON.stringify({ ...event, data: undefined });
  return Buffer.from(`${envelope.slice(0, -1)},"data":${dataJson}}`);
}

/** Commands are plain messages, in no stream: sync makes up for one that is lost. */
export function sendCommand(bus: NatsConnection, command: PublishedEvent<CommandType>, body = encode(command)): void {
  bus.publish(subjects.command(command.data.node, command.type), body);
}

/**
 * Publishes decisions in order, commands to their nodes as well, and resolves to their size in bytes once the stream has
 * them all. In a store that is at its limit, old decisions give way. `dataJsons` has the JSON of each one's data, where
 * the caller has that already.
 */
export async function publishDecisions(
  bus: NatsConnection,
  decisions: readonly PublishedEvent<DecisionType>[],
  dataJsons: readonly (string | undefined)[] = [],
): Promise<number> {
  // Every command goes first, since nodes are waiting for them.
  let unstored = decisions.map((decision, index): Encoded => {
    const body = encode(decision, dataJsons[index]);
    if (isCommand(decision)) sendCommand(bus, decision, body);
    return { decision, body };
  });
  const sizeBytes = unstored.reduce((sum, { body }) => sum + body.length, 0);
  while (unstored.length > 0) {
    const { stored, refusal } = await store(bus, unstored);
    unstored = unstored.slice(stored);
    if (unstored.length > 0 && !(isStoreAtLimit(refusal) && (await dropOldDecisions(bus)))) {
      throw new Error(`The stream did not take every decision: ${refusal?.description ?? 'no answer'}.`);
    }
  }
  return sizeBytes;
}

/**
 * Gives the number of decisions that the stream took before it refused one or stopped answering. The acknowledgements
 * share one inbox, since a request of the client's own for each would cost more than deciding does.
 */
async function store(bus: NatsConnection, decisions: Encoded[]): Promise<{ stored: number; refusal?: ApiError }> {
  const reply = createInbox();
  let [answered, stored] = [0, 0];
  let refusal: ApiError | undefined;
  let finish = (): void => undefined;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const acknowledgements = bus.subscribe(reply, {
    callback: (error, acknowledgement) => {
      refusal ??= error ? { code: 500, description: error.message } : refusalIn(acknowledgement);
      if (!refusal) stored++;
      // Room is made only once all are answered, or it would go to those behind the refused one, out of order.
      if (++answered === decisions.length || (refusal && !isStoreAtLimit(refusal))) finish();
    },
  });
  const timer = setTimeout(finish, ACKNOWLEDGED_WITHIN_MS);
  try {
    // The client encodes the header at once, so one serves for all.
    const options = { reply, headers: headers() };
    for (const { decision, body } of decisions) {
      // A decision's id holds the log's id, so it is unique across restored histories too.
      options.headers.set('Nats-Msg-Id', decision.id);
      bus.publish(subjects.decision(decision.type), body, options);
    }
    await unlessReconnected(bus, finished);
  } finally {
    clearTimeout(timer);
    acknowledgements.unsubscribe();
  }
  // Acknowledgements are only counted, so with one missing it is not known which decisions were taken.
  return { stored: answered === decisions.length ? stored : 0, refusal };
}

function refusalIn({ data }: Msg): ApiError | undefined {
  if (data.length === 0) return { code: 503, description: 'there is no such stream' };
  const text = Buffer.from(data.buffer, data.byteOffset, data.length).toString();
  return (JSON.parse(text) as { error?: ApiError }).error;
}
