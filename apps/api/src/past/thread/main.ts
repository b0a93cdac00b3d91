import { getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { InputError } from '@berth/contracts';
import { openDatabase } from '@berth/event-log';
import type { AnswerMessage, TaskMessage, ThreadSettings } from '../past-thread';
import { tasksOn } from './tasks';

/* The program of a `PastThread`. The code in this folder runs there, and so must not load Nest. */

const { databaseUrl, niceness } = workerData as ThreadSettings;
// Only Linux has a priority for each thread. Elsewhere this would slow the whole API.
if (process.platform === 'linux') setPriority(Math.max(getPriority(), niceness));
const tasks = tasksOn(openDatabase(databaseUrl));

async function answer({ task, input }: TaskMessage): Promise<AnswerMessage> {
  try {
    return { value: await tasks[task](input as never) };
  } catch (thrown) {
    const error: NodeJS.ErrnoException = thrown instanceof Error ? thrown : new Error(String(thrown));
    return { error, problems: error instanceof InputError ? error.problems : undefined, code: error.code };
  }
}

parentPort?.on('message', (message: TaskMessage) => {
  void answer(message).then((reply) => parentPort?.postMessage(reply));
});
