import { isCommand, subjects, type CommandType, type DecisionType, type PublishedEvent } from '@berth/contracts';
import { createInbox, headers, type Msg, type NatsConnection } from 'nats';

const ACKNOWLEDGED_WITHIN_MS = 10_000;

function encode(event: PublishedEvent): Uint8Array {
  return Buffer.from(JSON.stringify(event));
}

/** Commands are plain messages, in no stream: sync makes up for one that is lost. */
export function sendCommand(bus: NatsConnection, command: PublishedEvent<CommandType>, body = encode(command)): void {
  bus.publish(subjects.command(command.data.node, command.type), body);
}

/**
 * Publishes decisions in order, commands to their nodes as well, and resolves once the stream has them all. The
 * acknowledgements share one inbox, since a request of the client's own for each would cost more than deciding does.
 */
export async function publishDecisions(
  bus: NatsConnection,
  decisions: readonly PublishedEvent<DecisionType>[],
): Promise<void> {
  if (decisions.length === 0) return;
  const reply = createInbox();
  const acknowledgements = bus.subscribe(reply, { max: decisions.length });
  for (const decision of decisions) {
    const body = encode(decision);
    if (isCommand(decision)) sendCommand(bus, decision, body);
    // A decision's id holds the log's id, so it is unique across restored histories too.
    const header = headers();
    header.set('Nats-Msg-Id', decision.id);
    bus.publish(subjects.decision(decision.type), body, { reply, headers: header });
  }

  const timer = setTimeout(() => acknowledgements.unsubscribe(), ACKNOWLEDGED_WITHIN_MS);
  let stored = 0;
  try {
    for await (const acknowledgement of acknowledgements) {
      checkStored(acknowledgement);
      stored += 1;
    }
  } finally {
    clearTimeout(timer);
    acknowledgements.unsubscribe();
  }
  if (stored < decisions.length) throw new Error('The stream of decisions did not acknowledge them all.');
}

function checkStored(acknowledgement: Msg): void {
  if (acknowledgement.data.length === 0) throw new Error('There is no stream of decisions.');
  const { error } = acknowledgement.json<{ error?: { description: string } }>();
  if (error) throw new Error(`The stream refused a decision: ${error.description}.`);
}
