import { resolve } from 'node:path';
import { start, type AgentOptions } from '@berth/agent';
import { isAddress } from '@berth/client';
import { labels, MiB, quoteValue, runtime, written } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { hostAgent } from '@berth/hosting/process';
import { agentDirectory } from '@berth/launcher/connection';
import * as z from 'zod';
import { readJoinFile } from '../credential-file';
import { checkFlags } from '../flags/check';
import { splitList } from '../flags/repeated';

const list = z.string().transform(splitList);

const label = z
  .string()
  .regex(/^[^=]+=/, { error: ({ input }) => `must be KEY=VALUE, not ${quoteValue(input)}` })
  .transform((text) => text.split(/=(.*)/s, 2).map((part) => part.trim()));

const agentFlags = z.object({
  join: z.string(),
  stateDir: z.string().optional(),
  label: list
    .pipe(z.array(label))
    .transform((pairs): unknown => Object.fromEntries(pairs))
    .pipe(labels)
    .optional(),
  advertise: z
    .string()
    .refine((host) => !/^(0\.0\.0\.0|[0:]+)$/.test(host), 'must be an address at which others reach this machine')
    .optional(),
  api: z.string().refine(isAddress, 'must be an address such as https://berth.example.com:7070').optional(),
  cpu: written.cpu.optional(),
  memory: written.memory.optional(),
  runtimes: list.pipe(z.array(runtime)).optional(),
  grace: written.duration.optional(),
  cgroup: z.string().min(1).optional(),
  runDisk: written.byteCount
    .refine((bytes) => bytes === 0 || bytes >= MiB, 'must be 0, or at least 1Mi; give a unit, as in 10Gi')
    .optional(),
  protectDisk: z.boolean().optional(),
  runAsOwner: z.boolean().optional(),
  port: z.int().optional(),
});
export type AgentFlags = z.input<typeof agentFlags>;

export async function runAgent(given: AgentFlags): Promise<never> {
  const flags = checkFlags(agentFlags, given);
  const join = readJoinFile(flags.join);
  const options: AgentOptions = {
    join,
    stateDir: resolve(flags.stateDir ?? agentDirectory(dataDirectory(), join.node)),
    labels: flags.label,
    address: flags.advertise,
    api: flags.api,
    cpuMillis: flags.cpu,
    memoryBytes: flags.memory,
    runtimes: flags.runtimes,
    graceMs: flags.grace,
    cgroup: flags.cgroup,
    runDiskBytes: flags.runDisk,
    protectDisk: flags.protectDisk,
    runAsOwner: flags.runAsOwner,
  };
  return hostAgent(() => start(options), flags.port);
}
