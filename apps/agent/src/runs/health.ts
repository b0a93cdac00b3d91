import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { steadyNowMs, type Turns } from '@berth/client/link';
import { DAY_MS, formatDuration, messageOf, SECOND_MS, type HealthCheck } from '@berth/contracts';
import { signalProcess } from '../enclosures/enclosure';
import type { Verdict } from '../state/run-record';
import type { Invocation } from './invocation';
import { failed } from './verdicts';

/** Until a run first passes, it is asked more often, since a roll waits for it. */
const EAGER_EVERY_MS = 250;
const FAILURES_IN_A_ROW = 3;
const MIN_TIMEOUT_MS = 2 * SECOND_MS;
const LAST_CHANCE_MS = 250;
/** Also keeps every wait within what a timer can hold. */
const MAX_EVERY_MS = DAY_MS;

/** Rejects, saying why, unless the run is healthy. */
export type Probe = (signal: AbortSignal) => Promise<void>;

export interface HealthWatch {
  check: HealthCheck;
  probe: Probe;
  startedSteadyMs: number;
  turns: Turns;
  /** It passed under an earlier agent. */
  passed: boolean;
  onPassed: () => void;
  /** How long the run has been held at its cap in all. It cannot answer then, so that time does not count. */
  heldMs: () => number;
  signal: AbortSignal;
}

/** Resolves, with the reason, when the run is to be ended for its health. Rejects once the signal is aborted. */
export async function watchHealth(watch: HealthWatch): Promise<Verdict> {
  const { check, probe, startedSteadyMs, turns, signal, heldMs } = watch;
  const everyMs = Math.min(check.everyMs, MAX_EVERY_MS);
  const ask = (): Promise<string | undefined> =>
    turns.take().then(() => faultOf(probe, Math.max(everyMs, MIN_TIMEOUT_MS), signal));

  if (!watch.passed) {
    for (let fault = await ask(); fault !== undefined; fault = await ask()) {
      if (steadyNowMs() - startedSteadyMs - heldMs() >= check.withinMs) {
        return failed(`It did not turn healthy within ${formatDuration(check.withinMs)}: ${fault}`);
      }
      await sleep(Math.min(everyMs, EAGER_EVERY_MS), undefined, { signal });
    }
    watch.onPassed();
  }
  for (let failures = 0; ;) {
    await sleep(everyMs, undefined, { signal });
    const heldBeforeMs = heldMs();
    const fault = await ask();
    if (heldMs() > heldBeforeMs) continue;
    failures = fault === undefined ? 0 : failures + 1;
    if (failures === FAILURES_IN_A_ROW) return failed(`It failed ${failures} health checks in a row: ${fault ?? ''}`);
  }
}

async function faultOf(probe: Probe, timeoutMs: number, signal: AbortSignal): Promise<string | undefined> {
  signal.throwIfAborted();
  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  // In two steps, so that an agent which was itself held up reads a waiting answer before it gives up.
  let timer = setTimeout(() => (timer = setTimeout(abort, LAST_CHANCE_MS)), timeoutMs - LAST_CHANCE_MS);
  signal.addEventListener('abort', abort);
  const fault = await probe(attempt.signal).then(
    () => undefined,
    (error: unknown) => (attempt.signal.aborted ? `no answer in ${formatDuration(timeoutMs)}.` : messageOf(error)),
  );
  clearTimeout(timer);
  signal.removeEventListener('abort', abort);
  signal.throwIfAborted();
  return fault;
}

/** Asks only this machine: a redirect passes, and is not followed. */
export async function probeHttp(port: number | undefined, path: string, signal: AbortSignal): Promise<void> {
  if (port === undefined) throw new Error('it has no port to ask on.');
  const { pathname, search } = new URL(`http://127.0.0.1/${path.slice(1)}`);
  const { statusCode = 0 } = await new Promise<IncomingMessage>((resolve, reject) => {
    get({ host: '127.0.0.1', port, path: pathname + search, agent: false, signal }, (response) =>
      resolve(response.destroy()),
    ).on('error', (error) => reject(new Error(`GET ${path} failed (${error.message}).`)));
  });
  if (statusCode < 200 || statusCode >= 400) throw new Error(`GET ${path} answered ${statusCode}.`);
}

export async function probeCommand({ program, args, env, cwd }: Invocation, signal: AbortSignal): Promise<void> {
  const child = spawn(program, args, { env, cwd, stdio: 'ignore', detached: true });
  try {
    const [code, killedBy] = (await once(child, 'exit', { signal })) as [number | null, string | null];
    if (code !== 0) throw new Error(`its command ended with ${killedBy ?? `code ${code ?? 0}`}.`);
  } finally {
    if (child.pid !== undefined) signalProcess(-child.pid, 'SIGKILL');
  }
}
