import { execFile } from 'node:child_process';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import { ApiClient, type Connection, type Report } from '@berth/client';
import { formatDuration, messageOf } from '@berth/contracts';

export interface Delivery {
  /** Called only once the command has ended, so that the command runs even where there is no Berth. */
  findCluster: () => Connection;
  /** How long to wait for Berth's answer. */
  withinMs: number;
  warn: (line: string) => void;
}

/** Makes one short attempt. Whatever goes wrong is only a warning, since a build is waiting. */
export async function deliver(report: Report, { findCluster, withinMs, warn }: Delivery): Promise<void> {
  const signal = AbortSignal.timeout(withinMs);
  try {
    const connection = findCluster();
    await awaitNameServer(new URL(connection.api).hostname, signal);
    const { repeated } = await new ApiClient(connection, { signal }).report([report]);
    if (repeated > 0) warn(`This run was not logged, since node ${report.subject} has used its id before.`);
  } catch (error) {
    if (signal.aborted) warn(`This run may not be logged. Berth gave no answer in ${formatDuration(withinMs)}.`);
    else warn(`This run was not reported. ${messageOf(error).replaceAll('\n', ' ')}`);
  }
}

/** Node cannot exit while it looks up a name, so a process that can be killed finds out whether that would hang. */
async function awaitNameServer(host: string, signal: AbortSignal): Promise<void> {
  if (isIP(host) || host.startsWith('[')) return;
  const script = "require('node:dns').lookup(process.argv[1], () => {})";
  await promisify(execFile)(process.execPath, ['-e', script, '--', host], { signal, killSignal: 'SIGKILL' });
}
