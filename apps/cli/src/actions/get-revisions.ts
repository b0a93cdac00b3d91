import { changesIn, describeLaunch, describeRequest, InputError, type RevisionView } from '@berth/contracts';
import { connect } from '../connect';
import { table } from '../display/table';
import { printAnswer } from '../display/terminal';
import { toSecond } from '../display/time';
import { refuseFlags } from '../flags/check';

const COMMAND_LENGTH = 60;

function shortened(text: string): string {
  return text.length > COMMAND_LENGTH ? `${text.slice(0, COMMAND_LENGTH - 1)}…` : text;
}

export async function getRevisions(
  service: string | undefined,
  { json, ...others }: { json?: boolean },
): Promise<void> {
  if (!service) throw new InputError({ problem: 'Name the service.', hint: 'For example: berth get revisions web' });
  refuseFlags(others, 'is not for revisions');

  const items = await connect().revisions(service);
  const lines = table<RevisionView>(
    {
      REVISION: ({ revision }) => revision,
      STATUS: (item) => (item === items.at(-1) ? 'present' : item.worked ? 'worked' : 'abandoned'),
      RUNNING: ({ running }) => running,
      APPLIED: ({ appliedAt }) => appliedAt && toSecond(appliedAt),
      BY: ({ owner }) => owner,
      SIZE: ({ template }) => describeRequest(template),
      CHANGED: (item) => changesIn(item, items[items.indexOf(item) - 1]),
      STARTS: ({ template }) => shortened(describeLaunch(template)),
    },
    items,
  );
  await printAnswer(items, lines, { json });
}
