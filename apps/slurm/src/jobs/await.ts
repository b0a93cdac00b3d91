import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '@berth/contracts';
import { Api } from '../api';
import { failure } from '../terminal';
import { loadRows } from './load';
import type { Row } from './rows';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
/** Whoever waits for hours should not give up over a restart. */
const PATIENCE_MS = 10 * MINUTE_MS;

/** Waits until a job has ended, and gives its tasks. */
export async function awaitEnd({ connection }: Api, number: number): Promise<Row[]> {
  const api = new Api(connection, PATIENCE_MS);
  let endedBy: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(1.2 * pauseMs, LONGEST_PAUSE_MS)) {
    const { items, position, head } = await api.call('jobs', { query: { ids: String(number) } });
    if (!items[0]) throw failure(`Job ${number} is no longer listed.`);
    // A job's end is known before the list of runs has their exit codes.
    if (items[0].finishedAt !== undefined) endedBy ??= head;
    if (position >= (endedBy ?? Infinity)) return loadRows(api, items, {});
    await sleep(pauseMs);
  }
}
