import { Option, type Command } from 'commander';
import { collectRepeats, joinRepeats } from '../flags/repeated';
import type { InteractiveFlags } from './interactive-flags';

export interface JobFlags extends InteractiveFlags {
  cpu?: string;
  memory?: string;
  gpu?: string;
  gpuModel?: string[];
  gpuMemory?: string;
  profile?: string;
  name?: string;
  team?: string;
  family?: string;
  branch?: string;
  groupId?: string;
  after?: string[];
  retries?: string;
  timeout?: string;
  inputBytes?: string;
  inputKey?: string;
  here?: boolean;
  workdir?: string;
  env?: string[];
  envFile?: string;
  secret?: string[];
  file?: string[];
  stdin?: string;
  image?: string;
  output?: string;
  error?: string;
  eachLine?: string;
  tasks?: string;
  indexes?: string;
  maxRunning?: string;
  gang?: boolean;
  hold?: boolean;
  startAt?: string;
  node?: string;
  avoidNode?: string;
  label?: string[];
  priority?: string;
  preemptible?: boolean;
  stopSignal?: string;
  grace?: string;
}

function repeatable(flags: string, description: string): Option {
  return new Option(flags, `${description}; may be repeated`).argParser<string[]>(collectRepeats);
}

/** The flags of `berth run` that stand for keys of a job's document, under the headings of its help. */
export function addJobFlags(command: Command): Command {
  return command
    .optionsGroup('What it runs with:')
    .addOption(new Option('--here', 'run in this folder, with this environment').conflicts('image'))
    .option('--workdir <folder>', 'the folder on the node to run in (default: an empty one, removed afterwards)')
    .addOption(
      repeatable(
        '-e, --env <name=value>',
        'set a variable; a name alone takes it from here, and keeps it out of the log',
      ),
    )
    .option('--env-file <file>', 'a file of NAME=VALUE lines, read on the node')
    .addOption(repeatable('--secret <variable=secret>', "give it one of the team's secrets in a variable"))
    .addOption(repeatable('--file <path>', "send a file or a folder along, to the run's own folder"))
    .option('--stdin <file>', 'send a file, or - for what is piped in, as its standard input')
    .option('--image <image>', 'run in a container of this image')
    .option('-o, --output <file>', 'write all of its output to this file on the node, such as logs/%j_%a.out')
    .option('--error <file>', 'write its standard error to a file of its own')

    .optionsGroup('Size:')
    .option('--cpu <quantity>', 'CPUs to book, such as 2 or 500m (default: 100m)')
    .option(
      '--memory <quantity>',
      'the memory cap, such as 512Mi or 4G (default: 256Mi or what its family needs, and it may grow)',
    )
    .option('--gpu <number>', 'whole GPUs, or a fraction of one')
    .addOption(repeatable('--gpu-model <model>', 'a model of GPU that will do'))
    .option('--gpu-memory <quantity>', 'the least memory that each GPU must have')
    .option('--profile <name>', 'take CPUs and memory from a profile')

    .optionsGroup('Many tasks:')
    .addOption(
      new Option('--each-line <file>', 'run a task for each line, in place of {}; - is standard input').conflicts([
        'tasks',
        'indexes',
      ]),
    )
    .option('--tasks <number>', 'run this many tasks, each with its BERTH_INDEX (default: 1)')
    .option('--indexes <indexes>', 'run a task for each of these, such as 1-3,7,10-20:5')
    .option('--max-running <number>', 'the most tasks that run at once')
    .option('--gang', 'start all tasks together, or none')

    .optionsGroup('When and where:')
    .addOption(repeatable('--after <job>', 'start once this job has succeeded'))
    .option('--start-at <time>', 'start no sooner than a time with its zone, or than a duration from now')
    .option('--hold', 'start only after `berth release`')
    .option('--node <node>', 'run only on this node, or on one of several', joinRepeats)
    .option('--avoid-node <node>', 'keep off this node, or off several', joinRepeats)
    .addOption(repeatable('--label <name=value>', 'a label that its node must have'))
    .option('--priority <number>', 'higher work leaves the queue first (default: 0)')
    .option('--preemptible', 'it may be stopped, and started again later, to make room')
    .option('--retries <number>', 'how often to try again after a failure (default: 0)')
    .option('--timeout <duration>', 'stop an attempt after this long, such as 30s or 5m')
    .option('--stop-signal <signal>', 'the signal that stops it (default: SIGTERM)')
    .option('--grace <duration>', 'how long it then has, until SIGKILL')

    .optionsGroup('Names:')
    .option('--name <name>', "the job's name (default: made from the command)")
    .option('--team <team>', "whose work it is (default: a member's own team, or else default)")
    .option(
      '--family <name>',
      'what Berth learns under (default: from the name if given, or else the program or script)',
    )
    .option('--branch <name>', 'the branch that it builds, so that one bad commit is not held against a node or a size')
    .option('--group-id <id>', 'the pipeline that it is one job of, for the same purpose')
    .option('--input-bytes <quantity>', 'the size of its input, such as 3Gi, for Berth to size it by')
    .option('--input-key <text>', 'a name for its input, for the same purpose')
    .optionsGroup('Options:');
}
