import { findCluster } from '@berth/client/find-cluster';
import { InputError, quoteValue } from '@berth/contracts';
import { connect } from '../connect';
import { tellOfCredentials } from '../credential-news';
import { tokenTable } from '../display/lists';
import { print } from '../display/terminal';
import { refuseFlags } from '../flags/check';
import type { GetOptions } from './get';

export async function getTokens(name: string | undefined, { json, ...filters }: GetOptions): Promise<void> {
  refuseFlags(filters);
  await tellOfCredentials(findCluster());
  const { items } = await connect().call('tokens', {});
  const wanted = items.filter((item) => name === undefined || item.name === name);
  if (name !== undefined && wanted.length === 0)
    throw new InputError({ problem: `There is no token ${quoteValue(name)}.` });
  await print(json ? [JSON.stringify(wanted)] : tokenTable(wanted));
}
