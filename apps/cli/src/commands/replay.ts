import type { Command } from 'commander';
import type { PublishOptions } from '../actions/publish';
import type { VerifyOptions } from '../actions/verify';
import type { WhatIfOptions } from '../actions/what-if';
import { collectRepeats } from '../flags/repeated';
import { examples } from '../help';
import { addEventFilters } from './events';
import { addRebuild } from './replay-rebuild';

function addVerify(replay: Command): void {
  replay
    .command('verify')
    .summary('compute each decision again, and show the first that differs')
    .description(
      'Compute each batch of decisions again from the events before it. Exit 1 at the first decision that differs. ' +
        'A batch of an earlier release is computed by the decider of that release. ' +
        'One of a version that this release does not have is counted and skipped.',
    )
    .option('--strict', 'exit 1 also if a batch was skipped')
    .option('--json', 'print one JSON value')
    .addHelpText('after', examples('berth replay verify', 'berth replay verify --strict'))
    .action(async (options: VerifyOptions) => {
      const { verifyLog } = await import('../actions/verify');
      process.exitCode = await verifyLog(options);
    });
}

function addPublish(replay: Command): void {
  addEventFilters(replay.command('publish'))
    .summary('send past events to NATS again')
    .description(
      'Send events of the log, in order, to subjects under berth.v1.replay, which no service or agent reads. ' +
        'They are plain messages, so subscribe first. NATS is that of `berth up`, or BERTH_NATS_URL.',
    )
    .option('--through <position>', 'end at this position')
    .option('--rate <events>', 'send at most so many events a second')
    .option('--speed <factor>', 'keep the recorded gaps between events, played so many times as fast')
    .option('--json', 'print one JSON value')
    .addHelpText(
      'after',
      examples('berth replay publish --decisions --since 1h --speed 60', 'berth replay publish --from 500 --rate 100'),
    )
    .action(async (options: PublishOptions) => {
      const { publish } = await import('../actions/publish');
      await publish(options);
    });
}

function addWhatIf(replay: Command): void {
  replay
    .command('what-if')
    .summary('compare what happened with what another policy would have done')
    .description(
      'Put the recorded arrivals, faults and runs through the real deciders under other settings, ' +
        'and show the result beside what happened. Nothing is applied.',
    )
    .requiredOption(
      '-f, --file <file>',
      'policy, profile and team documents, of which only the named keys count; - is standard input',
      collectRepeats,
    )
    .option('--limit <count>', 'how many of the decisions that differ to list', '10')
    .option(
      '--model-all',
      "model every run, even before a decision differs; with no change, this shows the model's error",
    )
    .option('--json', 'print one JSON value')
    .addHelpText('after', examples('berth replay what-if -f pack.yaml'))
    .action(async (options: WhatIfOptions) => {
      const { compareWithProposal } = await import('../actions/what-if');
      await compareWithProposal(options);
    });
}

export function addReplay(program: Command): void {
  const replay = program
    .command('replay')
    .summary('check, publish or rerun history, or rebuild the lists')
    .description('Work with history. These commands read the database: that of `berth up`, or BERTH_DATABASE_URL.');
  for (const addCommand of [addVerify, addPublish, addWhatIf, addRebuild]) addCommand(replay);
}
