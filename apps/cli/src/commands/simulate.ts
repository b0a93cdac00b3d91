import { Option, type Command } from 'commander';
import { joinRepeats } from '../flags/repeated';
import { examples } from '../help';
import { addModelOptions } from '../stragglers/model-options';

export function addSimulate(program: Command): void {
  const simulate = program.command('simulate').summary('try policies on a simulated cluster');
  addQueue(simulate);
  addStragglers(simulate);
}

function addQueue(parent: Command): void {
  parent
    .command('queue')
    .summary("measure the waits that a batch system's jobs would have under Berth")
    .description(
      'Play a log in the Standard Workload Format through placement, and report how long its jobs wait under each order.',
    )
    .argument('<file>', 'the log, plain or gzipped, or - for standard input')
    .option('--order <orders>', 'age, fair or cost, or several with commas (default: all three)', joinRepeats)
    .option('--cpus <number>', "the machine's processors (default: the log's MaxProcs, or else its widest job)")
    .option('--node-cpus <number>', 'split the machine into nodes of this size, and run wider jobs as gangs')
    .option('--starts <file>', "write each job's start as CSV, with the log's job numbers and clock")
    .option('--html <file>', 'write a page that draws the waits')
    .option('--json', 'print the figures as JSON: an object, or an array for a comparison')
    .addHelpText(
      'after',
      examples(
        'berth simulate queue jobs.swf --html waits.html',
        'berth simulate queue jobs.swf.gz --order cost --node-cpus 16 --starts starts.csv',
      ),
    )
    .action(async (file: string, options: object) => {
      const { simulateQueue } = await import('../actions/simulate-queue');
      await simulateQueue(file, options);
    });
}

function addStragglers(parent: Command): void {
  const stragglers = parent
    .command('stragglers')
    .summary('measure how much spare copies of tasks speed jobs up')
    .description(
      'Simulate a cluster whose tasks are slowed at random, and report the slowdown of its jobs under each policy at each load.',
    )
    .option(
      '--policy <names>',
      'none, all, small, relaunch, speculate, learned or auto, or several with commas (default: auto)',
      joinRepeats,
    )
    .option(
      '--load <loads>',
      'the share of slots that jobs would fill with no extras: 0.7, or 0.3,0.7, or 0.1..0.9 in steps of 0.1, or 0.5..0.9:0.05 (default: 0.5)',
      joinRepeats,
    )
    .option('--jobs <number>', 'jobs in a run (default: 40000)')
    .option('--seed <number>', 'the same seed gives the same result (default: 1)')
    .option('--runs <number>', 'average this many runs, on seeds from --seed up (default: 1)')
    .option('--json', 'print the figures as JSON: an object, or an array for a comparison')
    .option('--html <file>', 'write a page with the curves and the figures')
    .option('--svg <file>', 'write the curves of mean slowdown as an image');
  addModelOptions(stragglers)
    .optionsGroup('Policies:')
    .option('--extras <number>', 'all: extras for every job (default: 5)')
    .addOption(new Option('--rate <number>', 'all: runs for each task instead, such as 2').conflicts('extras'))
    .option('--trim', 'all, small: start with the extras that fit, rather than wait for them')
    .option('--threshold <number>', 'small: double a job if tasks times lifetime is less (default: found by trial)')
    .option('--delay <number>', 'relaunch: restart a task after this many lifetimes (default: found by trial)')
    .option('--network <file>', 'learned: a file from berth train (default: the nearest that comes with Berth)')
    .addHelpText(
      'after',
      examples(
        'berth simulate stragglers --load 0.7 --policy auto',
        'berth simulate stragglers --load 0.1..0.9 --policy none,learned,auto --html curves.html',
      ),
    )
    .action(async (options: object) => {
      const { simulate } = await import('../stragglers/simulate');
      await simulate(options);
    });
}
