import { constants } from 'node:os';

/* For a command that stands in for a process on a node. */

/** Aborts with the name of whatever would have ended the command had it run here. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => controller.abort(signal));
  process.stdout.on('error', () => controller.abort('SIGPIPE'));
  return controller.signal;
}

/** The exit code that a shell would show, once an interruption has aborted. */
export function exitCodeAfter(interrupted: AbortSignal): number {
  return 128 + constants.signals[interrupted.reason as NodeJS.Signals];
}
