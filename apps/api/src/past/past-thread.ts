import { Worker } from 'node:worker_threads';
import { InputError, type Problem } from '@berth/contracts';
import type { Tasks } from './thread/tasks';

/** The build puts the thread's program beside the bundle's chunks. */
export const BUILT_PROGRAM = new URL('./past-thread.js', import.meta.url);

export interface ThreadSettings {
  databaseUrl: string;
  /** From 0 to 19. The higher, the more readily the thread gives up the processor. */
  niceness: number;
  /** The room for its newest objects. Less than V8's own choice saves memory, and costs a little time. */
  youngGenerationMiB?: number;
}

export interface TaskMessage {
  task: keyof Tasks;
  input: unknown;
}

/** An error loses its class and its fields between threads, so what the API tells errors apart by is sent beside it. */
export type AnswerMessage = { value: unknown } | { error: Error; problems?: readonly Problem[]; code?: unknown };

type Input<Task extends keyof Tasks> = Parameters<Tasks[Task]>[0];
type Output<Task extends keyof Tasks> = Awaited<ReturnType<Tasks[Task]>>;

/**
 * A worker thread that folds the log, so that the API's own thread never does. It starts with its first task and ends
 * when it has been idle for a while. Tasks take turns, since each holds a state as large as a leader's.
 */
export class PastThread {
  private worker: Worker | undefined;
  private idle: NodeJS.Timeout | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private closed = false;

  constructor(
    private readonly file: URL,
    private readonly settings: ThreadSettings,
    private readonly idleMs: number,
  ) {}

  /** If `signal` fires, the task is dropped: one that waits never starts, and one under way ends with its thread. */
  ask<Task extends keyof Tasks>(task: Task, input: Input<Task>, signal: AbortSignal): Promise<Output<Task>> {
    const answer = this.last.then(() => this.run({ task, input }, signal));
    this.last = answer.catch(() => undefined);
    return answer as Promise<Output<Task>>;
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.end();
  }

  private async run(message: TaskMessage, signal: AbortSignal): Promise<unknown> {
    signal.throwIfAborted();
    if (this.closed) throw new Error('The API is stopping.');
    clearTimeout(this.idle);
    const worker = (this.worker ??= this.startWorker());
    const abandon = (): void => void this.end();
    signal.addEventListener('abort', abandon);
    try {
      worker.postMessage(message);
      return valueOf(await nextAnswer(worker));
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      signal.removeEventListener('abort', abandon);
      this.idle = setTimeout(abandon, this.idleMs).unref();
    }
  }

  private startWorker(): Worker {
    const resourceLimits = { maxYoungGenerationSizeMb: this.settings.youngGenerationMiB };
    const worker = new Worker(this.file, { workerData: this.settings, execArgv: [], resourceLimits });
    const forget = (): void => {
      if (this.worker === worker) this.worker = undefined;
    };
    return worker.on('error', forget).on('exit', forget);
  }

  private async end(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }
}

/** Rejects if the thread fails or ends first. */
function nextAnswer(worker: Worker): Promise<AnswerMessage> {
  return new Promise((resolve, reject) => {
    const onExit = (): void => reject(new Error('The thread that folds the past ended without an answer.'));
    worker.once('error', reject).once('exit', onExit);
    worker.once('message', (answer: AnswerMessage) => {
      worker.off('error', reject).off('exit', onExit);
      resolve(answer);
    });
  });
}

function valueOf(answer: AnswerMessage): unknown {
  if ('value' in answer) return answer.value;
  const { error, problems, code } = answer;
  throw problems ? new InputError(...problems) : Object.assign(error, { code });
}
