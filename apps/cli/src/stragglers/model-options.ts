import type { Command } from 'commander';

/** The options with which `simulate` and `train` describe the cluster and its work. */
export function addModelOptions(command: Command): Command {
  return command
    .optionsGroup('The cluster and its work:')
    .option('--mode <mode>', 'coded: any k results finish a job; replicated: each task needs one (default: coded)')
    .option('--law <law>', 'how tasks are slowed: pareto or dolly (default: pareto)')
    .option('--slowdown-tail <number>', 'the exponent of the pareto law; lower is worse (default: 3)')
    .option('--workers <number>', 'workers in the cluster (default: 20)')
    .option('--slots <number>', 'tasks that a worker runs at once (default: 10)')
    .option('--max-tasks <number>', 'tasks in the largest job (default: 10, or --workers if that is less)')
    .option('--min-lifetime <number>', 'the least time that an unslowed task takes (default: 10)')
    .option('--lifetime-tail <number>', 'the exponent of the Pareto law of lifetimes (default: 3)');
}
