import { count, formatTime } from '@berth/contracts';
import { verify, type Difference, type Unchecked, type Verification } from '@berth/replay';
import { table } from '../display/table';
import { printAnswer } from '../display/terminal';
import { exitCodes } from '../failure';
import { withHistory } from '../history/with-history';

export interface VerifyOptions {
  json?: boolean;
  strict?: boolean;
}

function differenceLines({ position, batch, recorded, computed, field }: Difference): string[] {
  const show = (value: unknown): string => (value === undefined ? 'nothing' : JSON.stringify(value));
  const origin = batch
    ? `${batch.service} decided it from position ${batch.position}, at ${formatTime(batch.nowMs)}.`
    : 'It is part of no batch, so no service decided it.';
  return [
    `The decision at position ${position} differs. ${origin}`,
    ...(field
      ? [`  ${field.path} is ${show(field.recorded)} in the log, and comes out as ${show(field.computed)}.`]
      : []),
    `  recorded: ${show(recorded)}`,
    `  computed: ${show(computed)}`,
  ];
}

function uncheckedLine({ service, version, batches, first }: Unchecked): string {
  return (
    `Not checked: ${count(batches, 'batch', 'batches')} of ${service}, from position ${first}. ` +
    `This release does not have version ${version} of its decider.`
  );
}

function linesOf({ events, services, unchecked, difference }: Verification): string[] {
  const skipped = unchecked.reduce((sum, { batches }) => sum + batches, 0);
  const caveat = skipped > 0 ? ` Skipped: ${count(skipped, 'batch', 'batches')} of other versions.` : '';
  return [
    ...table(
      {
        SERVICE: ([name]) => name,
        BATCHES: ([, tally]) => tally.batches,
        DECISIONS: ([, tally]) => tally.decisions,
        SKIPPED: ([, tally]) => tally.skipped,
      },
      Object.entries(services),
    ),
    '',
    ...(difference ? differenceLines(difference) : [`No decision differs in ${count(events, 'event')}.${caveat}`]),
    ...unchecked.map(uncheckedLine),
  ];
}

export async function verifyLog({ json, strict }: VerifyOptions): Promise<number> {
  const verification = await withHistory('Verifying', verify);
  const { difference = null, unchecked } = verification;
  await printAnswer({ ...verification, difference }, linesOf(verification), { json });
  return difference || (strict && unchecked.length > 0) ? exitCodes.no : exitCodes.done;
}
