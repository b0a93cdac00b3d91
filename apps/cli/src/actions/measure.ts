import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { measureCommand } from '@berth/agent/measuring';
import { findCluster } from '@berth/client/find-cluster';
import { identifier, MINUTE_MS, nodeId, optional, SECOND_MS, written } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { nodeIdOfHost } from '@berth/launcher';
import * as z from 'zod';
import { say } from '../display/terminal';
import { checkFlags, type Variables } from '../flags/check';

const REPORT_WITHIN_MS = 3 * SECOND_MS;

/** An empty value counts as absent, since a CI's variable may well be unset. */
const measureFlags = z.object({
  workload: identifier,
  family: optional(identifier),
  profile: optional(identifier),
  memory: optional(written.memory),
  cpu: optional(written.cpu),
  node: optional(nodeId),
  branch: optional(identifier),
  groupId: optional(identifier),
  runId: optional(identifier),
  inputBytes: optional(written.byteCount),
  inputKey: optional(identifier),
  keepIn: optional(z.string()),
  reportWithin: optional(written.positiveDuration.refine((ms) => ms <= MINUTE_MS, 'must be at most 1m')),
});

export async function measure(command: string[], given: object, variables: Variables): Promise<never> {
  const { keepIn = join(dataDirectory(), 'kept-reports'), ...flags } = checkFlags(measureFlags, given, variables);
  const { reportWithin: withinMs = REPORT_WITHIN_MS, memory, cpu, node = nodeIdOfHost(hostname()), ...rest } = flags;
  const limits = memory === undefined && cpu === undefined ? undefined : { memoryBytes: memory, cpuMillis: cpu };
  const warn = (line: string): void => say(`berth measure: ${line}`);
  const { exitCode, signal } = await measureCommand(
    command,
    { ...rest, node, limits },
    { findCluster, withinMs, keepIn: resolve(keepIn), warn },
  );

  // A shell leaves its script on Ctrl-C only if the command died of it.
  if (signal === 'SIGINT') process.removeAllListeners(signal).kill(process.pid, signal);
  process.exit(exitCode);
}
