import { InputError, quoteValue, type WebhookView } from '@berth/contracts';
import { connect } from '../connect';
import { table, type Columns } from '../display/table';
import { print, say } from '../display/terminal';
import { toSecond } from '../display/time';
import { refuseFlags } from '../flags/check';
import type { GetOptions } from './get';

const COLUMNS: Columns<WebhookView> = {
  webhook: ({ id }) => id,
  status: ({ status }) => status,
  events: ({ events }) => events.join(','),
  team: ({ team }) => team,
  delivered: ({ deliveredAt }) => deliveredAt && toSecond(deliveredAt),
  reason: ({ trouble, failingSince }) => trouble && `Since ${toSecond(failingSince ?? '')}: ${trouble}`,
};

export async function getWebhooks(name: string | undefined, { json, ...filters }: GetOptions): Promise<void> {
  refuseFlags(filters);
  const { items } = await connect().call('webhooks', {});
  const wanted = items.filter(({ id }) => name === undefined || id === name);
  if (name !== undefined && wanted.length === 0)
    throw new InputError({ problem: `There is no webhook ${quoteValue(name)}.` });

  if (json) await print([JSON.stringify(wanted)]);
  else if (wanted.length > 0) await print(table(COLUMNS, wanted));
  else say('There are no webhooks.');
}
