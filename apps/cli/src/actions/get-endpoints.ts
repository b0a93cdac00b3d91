import { endpointsQuery, type EndpointView } from '@berth/contracts';
import { connect } from '../connect';
import { table, type Columns } from '../display/table';
import { print, say } from '../display/terminal';
import { checkFlags } from '../flags/check';
import type { GetOptions } from './get';

const COLUMNS: Columns<EndpointView> = {
  service: ({ service }) => service,
  address: ({ address }) => address,
  port: ({ port }) => port,
  node: ({ node }) => node,
  run: ({ runId }) => runId,
};

export async function getEndpoints(name: string | undefined, options: GetOptions): Promise<void> {
  const { json, workload, ...filters } = options;
  const service = name ?? workload;
  checkFlags(endpointsQuery, filters);
  const client = connect();
  const items = await client.endpoints({ service, team: filters.team });
  // A slip in the name is an error, where a service that is down has an empty list.
  if (items.length === 0 && name !== undefined) await client.call('service', { params: { id: name } });

  if (json) await print([JSON.stringify(items)]);
  else if (items.length > 0) await print(table(COLUMNS, items));
  else say('There are no endpoints. A replica is one while it has a port and is healthy.');
}
