import { readFileSync, realpathSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { subjects, type Runtime } from '@berth/contracts';
import { dataDirectory } from '@berth/files';
import { agentDirectory } from '@berth/launcher/connection';
import { listPids } from '@berth/proc';
import { readJoinFile } from '../credential-file';
import { splitList } from '../flags/repeated';
import { NO_BUS, openBus } from './bus';
import { needs, once } from './check';

export interface NodeFlags {
  join: string;
  stateDir?: string;
  cgroup?: string;
  runtimes?: Runtime[];
}

/** This machine as a node. A flag that is not given is taken from the agent that runs with the same join file. */
export class Node {
  readonly flags: NodeFlags;
  readonly agentPid: number | undefined;

  constructor(given: NodeFlags) {
    const agent = findAgent(given.join);
    this.agentPid = agent?.pid;
    this.flags = { ...agent?.flags, ...given };
  }

  readonly readJoinFile = once(() => readJoinFile(this.flags.join));

  readonly join = once(() => needs(this.readJoinFile(), 'The join file cannot be used.'));

  readonly stateDir = once(async () =>
    resolve(this.flags.stateDir ?? agentDirectory(dataDirectory(), (await this.join()).node)),
  );

  readonly openBus = once(async () => {
    const { nats, node, ca } = await this.join();
    return openBus(nats, { inboxPrefix: subjects.inbox(node), ca });
  });

  readonly bus = once(() => needs(this.openBus(), NO_BUS));
}

function findAgent(joinFile: string): { pid: number; flags: NodeFlags } | undefined {
  for (const pid of process.platform === 'linux' ? listPids() : []) {
    try {
      const flags = agentFlagsOf(pid);
      if (flags && realpathSync(flags.join) === realpathSync(joinFile)) return { pid, flags };
    } catch {
      // The process has ended, or is another user's.
    }
  }
  return undefined;
}

function agentFlagsOf(pid: number): NodeFlags | undefined {
  const args = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
  if (args[2] !== 'agent') return undefined;
  const text = { type: 'string', multiple: true } as const;
  const options = { join: text, 'state-dir': text, cgroup: text, runtimes: text };
  const values = parseArgs({ args, options, strict: false }).values as Partial<Record<keyof typeof options, string[]>>;
  const [join, stateDir, cgroup] = [values.join, values['state-dir'], values.cgroup].map((given) => {
    const path = given?.at(-1);
    return path === undefined || isAbsolute(path) ? path : resolve(realpathSync(`/proc/${pid}/cwd`), path);
  });
  const runtimes = values.runtimes?.flatMap(splitList) as Runtime[] | undefined;
  return join === undefined ? undefined : { join, stateDir, cgroup, runtimes };
}
