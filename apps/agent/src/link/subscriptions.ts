import { existsSync } from 'node:fs';
import { outputRequest, subjects, type IdentifyAnswer, type OutputAnswer } from '@berth/contracts';
import type { Logger } from '@berth/service-runtime';
import type { Msg, NatsConnection } from 'nats';
import type { Holdings } from '../runs/holdings';
import { readOutput } from '../state/kept-output';
import type { RunStore } from '../state/run-store';
import { command, type Command } from './commands';

export interface SubscriptionContext {
  node: string;
  instance: string;
  holdings: Holdings;
  store: RunStore;
  logger: Logger;
  onCommand: (command: Command) => void;
}

/**
 * Listens for commands and for the requests that an agent serves. NATS lets any client name any subject for its
 * replies, so a message counts only if its content agrees with the subject that it came on.
 */
export function subscribe(bus: NatsConnection, context: SubscriptionContext): void {
  const { node, instance, logger } = context;
  const listen = (subject: string, handle: (message: Msg) => Promise<void> | void): void => {
    const receive = async (message: Msg): Promise<void> => handle(message);
    const complain = (error: unknown): void => logger.error({ subject, err: error }, 'Cannot handle a message.');
    bus.subscribe(subject, {
      callback: (error, message) => (error ? complain(error) : void receive(message).catch(complain)),
    });
  };
  const serve = (subject: string, answer: (request: unknown) => Promise<object> | object): void =>
    listen(subject, async (message) => {
      if (message.subject !== subject || !message.reply?.startsWith(`${subjects.answers(node)}.`)) return;
      message.respond(JSON.stringify(await answer(bodyOf(message))));
    });

  listen(subjects.commands(node), (message) => {
    const { data } = command.safeParse(bodyOf(message));
    if (data && message.subject === subjects.command(node, data.type)) context.onCommand(data);
    else logger.warn({ subject: message.subject }, 'Ignored a message that is not a command for its subject.');
  });
  serve(subjects.identify(node), (): IdentifyAnswer => ({ instance }));
  serve(subjects.readOutput(node), (request) => answerOutput(request, context));
}

async function answerOutput(body: unknown, { holdings, store }: SubscriptionContext): Promise<OutputAnswer> {
  const { data: request } = outputRequest.safeParse(body);
  if (!request) return { error: 'invalidRequest' };
  const directory = store.directoryOf(request.runId);
  if (!existsSync(directory)) return { error: 'unknownRun' };
  const run = holdings.get(request.runId);
  return readOutput(directory, request.stream, request.offset, !run || run.record.outcome !== undefined);
}

function bodyOf(message: Msg): unknown {
  try {
    return message.json();
  } catch {
    return undefined;
  }
}
