import { Option, type Command } from 'commander';
import type { SizeOptions } from '../actions/size';
import type { SizeClusterOptions } from '../actions/size-cluster';
import { collectRepeats } from '../flags/repeated';
import { examples } from '../help';

const PROMETHEUS_FLAGS = ['namespace', 'selector', 'history', 'until', 'tenant', 'ca', 'patch'] as const;

export function addSize(program: Command): void {
  program
    .command('size')
    .summary('advise sizes from a trace of past runs, or from Prometheus')
    .description(
      'Advise a memory size for each job in a trace, and show what each policy would have wasted and killed. ' +
        'With --prometheus, advise requests for the containers of a Kubernetes cluster instead; a login goes in ' +
        'BERTH_PROMETHEUS_TOKEN, or in BERTH_PROMETHEUS_USER and BERTH_PROMETHEUS_PASSWORD. It needs no cluster of Berth.',
    )
    .argument(
      '[file...]',
      'a Nextflow trace, the output of sacct, Snakemake benchmarks, what `berth events --json` printed, or a table of runs; - for standard input',
    )
    .option('--policy <name>', 'asked, steady or tight (default: advise by tight, and compare all three)')
    .option(
      '--rule-from <pattern>',
      'where the paths of Snakemake benchmarks name their rule, as in {rule}/{sample}.tsv',
    )
    .option('--html <file>', 'write a page that draws each job’s peaks against its cap')
    .option('--json', 'print one JSON value')
    .addOption(
      new Option('--prometheus <url>', 'read containers’ use from Prometheus, Thanos or Mimir').conflicts([
        'policy',
        'ruleFrom',
      ]),
    )
    .option('-n, --namespace <name>', 'read only this namespace; may be repeated', collectRepeats)
    .option('--selector <label=value>', 'read only series with this label, as in cluster=prod', collectRepeats)
    .option('--history <duration>', 'how far back to read (default: 14d)')
    .option('--until <time>', 'where the history ends, as a time or an age (default: now)')
    .option('--tenant <id>', 'the tenant in Mimir or Cortex')
    .option('--ca <file>', 'the authority that signed the server’s certificate')
    .option('--patch <file>', 'write a script that sets the new requests with kubectl patch')
    .addHelpText(
      'after',
      examples(
        'berth size pipeline_info/execution_trace.txt --html sizes.html',
        'sacct -P -o JobID,JobName,State,Start,End,ReqMem,MaxRSS | berth size -',
        'berth size benchmarks/*/*.tsv',
        'berth events --json | berth size -',
        'berth size --prometheus http://localhost:9090 --patch patch.sh --json > advice.json',
      ),
    )
    .action(async (files: string[], options: SizeOptions & Partial<SizeClusterOptions>, command: Command) => {
      const { prometheus } = options;
      if (prometheus !== undefined) {
        if (files.length > 0) command.error('error: --prometheus cannot be used with a file');
        const { sizeCluster } = await import('../actions/size-cluster');
        return sizeCluster({ ...options, prometheus });
      }
      const stray = PROMETHEUS_FLAGS.find((flag) => options[flag] !== undefined);
      if (stray) command.error(`error: --${stray} needs --prometheus`);
      if (files.length === 0) command.error("error: missing required argument 'file'");
      const { size } = await import('../actions/size');
      await size(files, options);
    });
}
