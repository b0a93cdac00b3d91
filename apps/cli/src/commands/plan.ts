import { Option, type Command } from 'commander';
import type { PlanOptions } from '../actions/plan';
import { collectRepeats } from '../flags/repeated';
import { examples } from '../help';

export function addPlan(program: Command): void {
  program
    .command('plan')
    .summary('find the fewest nodes that hold some work and survive a failure')
    .description(
      'Find the fewest nodes that hold the work and survive a failure. The work comes from tables with the columns ' +
        "app,mem,cpu,count,affinity (MB and millicores), Kubernetes manifests and dumps, or Berth's own documents. " +
        'Only --live needs a cluster.',
    )
    .argument('[file...]', 'the work, as files or folders; - is standard input')
    .option('-i, --input <file>', 'another way to name a file', collectRepeats)
    .option('-R, --recursive', 'also read the folders inside a folder')
    .option('-n, --namespace <name>', 'for the Kubernetes objects that name none (default: default)')
    .option('--max-replicas', "count each autoscaled workload at its autoscaler's maximum")
    .option('--advice <file>', 'plan with the requests of `berth size --prometheus --json`, and count the nodes saved')
    .option('--live', 'plan for what the cluster runs now, plus any files, and check the fleet as it stands')
    .option(
      '--node <size>',
      'cpu=Q,memory=Q[,disk=Q,pods=N,gpu=N,gpuModel=TEXT,gpuMemory=Q,price=N,name=TEXT]; repeat it to compare sizes (default: cpu=32,memory=64000M)',
      collectRepeats,
    )
    .addOption(new Option('--mix', 'use the sizes together, as pools, and do not compare them').conflicts('nodes'))
    .option('--reserve <reserve>', 'what the system keeps of each node: none, gke or cpu=Q,memory=Q (default: gke)')
    .option('--fill <percent>', 'how much of the rest the plan may fill (default: 70)')
    .option('--min-nodes <count>', 'the fewest nodes to have (default: 3)')
    .option('--survive <count>', 'how many nodes may fail at once (default: 1)')
    .option('--zones <count>', 'deal the nodes out to so many zones, and survive the loss of any one')
    .option('--nodes <count>', 'answer yes or no (exit 1) for this many nodes')
    .option('-d, --details', 'also list each pod')
    .addOption(new Option('--json', 'print the plan as JSON').conflicts('csv'))
    .option('--csv', 'print a row for each app on each node')
    .option('--html [file]', 'write a page with a picture of the plan (default: to standard output)')
    .addHelpText(
      'after',
      examples(
        'berth plan apps.csv --node cpu=16,memory=64Gi --html plan.html',
        'kubectl get deploy,sts,ds,cj,hpa,limits -A -o json | berth plan - --zones 3',
        'berth plan apps.csv --node cpu=8,memory=32Gi,price=280 --node cpu=16,memory=64Gi,price=540',
        'berth plan manifests/ --mix --node cpu=16,memory=64Gi --node cpu=96,memory=384Gi,gpu=8,gpuModel=A100',
      ),
    )
    .action(async (files: string[], options: PlanOptions) => {
      const { plan } = await import('../actions/plan');
      process.exitCode = await plan(files, options);
    });
}
