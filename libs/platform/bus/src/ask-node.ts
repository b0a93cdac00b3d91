import { subjects } from '@berth/contracts';
import { ErrorCode, NatsError, nuid, type NatsConnection } from 'nats';

export type NodeReply = { status: 'answered'; answer: unknown } | { status: 'absent' | 'timedOut' | 'garbled' };

/** Asks a node's agent, which may answer only beneath its own subjects. `absent` means that no agent listens. */
export async function askNode(
  bus: NatsConnection,
  node: string,
  question: 'readOutput' | 'identify',
  request: object,
  timeoutMs: number,
): Promise<NodeReply> {
  const options = { timeout: timeoutMs, noMux: true, reply: `${subjects.answers(node)}.${nuid.next()}` };
  try {
    const message = await bus.request(subjects[question](node), JSON.stringify(request), options);
    return { status: 'answered', answer: message.json() };
  } catch (error) {
    const code = error instanceof NatsError ? (error.code as ErrorCode) : undefined;
    if (code === ErrorCode.NoResponders) return { status: 'absent' };
    if (code === ErrorCode.Timeout) return { status: 'timedOut' };
    if (code === ErrorCode.BadJson) return { status: 'garbled' };
    throw error;
  }
}
