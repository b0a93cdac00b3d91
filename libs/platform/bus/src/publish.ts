import { isCommand, subjects, type CommandType, type DecisionType, type PublishedEvent } from '@berth/contracts';
import type { NatsConnection } from 'nats';

/** Commands are plain messages, in no stream: sync makes up for one that is lost. */
export function sendCommand(
  bus: NatsConnection,
  command: PublishedEvent<CommandType>,
  json = JSON.stringify(command),
): void {
  bus.publish(subjects.command(command.data.node, command.type), json);
}

/** Publishes decisions in order, commands to their nodes as well, and resolves once the stream has them all. */
export async function publishDecisions(
  bus: NatsConnection,
  decisions: readonly PublishedEvent<DecisionType>[],
): Promise<void> {
  const stream = bus.jetstream();
  await Promise.all(
    decisions.map(async (decision) => {
      const json = JSON.stringify(decision);
      if (isCommand(decision)) sendCommand(bus, decision, json);
      // A decision's id holds the log's id, so it is unique across restored histories too.
      await stream.publish(subjects.decision(decision.type), json, { msgID: decision.id });
    }),
  );
}
