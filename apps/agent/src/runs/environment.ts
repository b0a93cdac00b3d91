import { readFile, stat } from 'node:fs/promises';
import { parseEnv } from 'node:util';
import { formatBytes, messageOf, MiB } from '@berth/contracts';
import { MARK_VARIABLE } from '../enclosures/proc';
import type { Order, RunRecord } from '../state/run-record';
import { failed, StartFailure } from './verdicts';

/** All that a run inherits. An allow-list, because the agent's own environment may hold credentials. */
const INHERITED = ['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR'];

const MAX_ENV_FILE_BYTES = MiB;

export function inheritedEnvironment(): Record<string, string> {
  const entries = Object.entries(process.env).filter(([name]) => INHERITED.includes(name));
  return Object.fromEntries(entries) as Record<string, string>;
}

/** What a run is told, on any runtime: its `envFile`, then its `env`, then Berth's own variables. The last wins. */
export async function runEnvironment(
  order: Order,
  { inForce, mark, port }: RunRecord,
): Promise<Record<string, string>> {
  return {
    ...(order.envFile !== undefined && (await readEnvFile(order.envFile))),
    ...order.env,
    ...(port !== undefined && { PORT: String(port) }),
    BERTH_RUN_ID: order.runId,
    BERTH_INDEX: String(order.index),
    BERTH_TASKS: String(order.tasks),
    BERTH_ATTEMPT: String(order.attempt),
    BERTH_MEMORY_BYTES: String(inForce.memoryBytes),
    BERTH_CPU_MILLIS: String(inForce.cpuMillis),
    [MARK_VARIABLE]: mark,
  };
}

async function readEnvFile(path: string): Promise<Record<string, string>> {
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new Error('it is not a file');
    if (file.size > MAX_ENV_FILE_BYTES) throw new Error(`it is over the limit of ${formatBytes(MAX_ENV_FILE_BYTES)}`);
    return parseEnv(new TextDecoder().decode(await readFile(path))) as Record<string, string>;
  } catch (error) {
    throw new StartFailure(failed(`Cannot read its envFile ${path}: ${messageOf(error)}.`));
  }
}
