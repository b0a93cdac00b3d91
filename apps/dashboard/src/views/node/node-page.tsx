import { count, statesOf, totalUse, type NodeView } from '@berth/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useCaller, useOwnTeam } from '../../api/caller';
import { useAnswer } from '../../api/live';
import { Card, Empty } from '../../parts/card';
import { Facts } from '../../parts/facts';
import { figure, formatScore } from '../../parts/figures';
import { Heading } from '../../parts/heading';
import { addresses, useAddressedName } from '../../parts/links';
import { Loaded } from '../../parts/loaded';
import { ResourceTiles } from '../../parts/resource-tiles';
import { RunsTable } from '../../parts/runs-table';
import { Tile, Tiles } from '../../parts/tiles';
import { Maintenance } from './maintenance';
import { Notices } from './notices';
import { ReputationCards } from './reputation';

const LISTED_RUNS = 500;

export function NodePage(): ReactNode {
  const id = useAddressedName();
  const reading = useAnswer('/v1/nodes/:id', { params: { id } });
  const isOperator = useCaller()?.role === 'operator';
  return (
    <>
      <Heading kind="Node" title={id} status={reading.value && statesOf(reading.value)}>
        <Link className="button" to={addresses.events({ node: id })}>
          Events
        </Link>
        {isOperator && reading.value && <Maintenance node={reading.value} />}
      </Heading>
      <Loaded
        reading={reading}
        ifMissing={
          <>
            A node appears with its first report. See <Link to="/">the fleet</Link>.
          </>
        }
      >
        {(node) => (
          <>
            <Notices node={node} isOperator={isOperator} />
            <Tiles>
              <Tile name="Reputation" value={node.reputation ? formatScore(node.reputation.score) : 'None'}>
                {node.reputation && `${node.reputation.status}, after ${count(node.reputation.samples, 'run')}`}
              </Tile>
              <ResourceTiles use={totalUse([node])} />
              <Tile name="Runs" value={figure(node.runs)}>
                booked on it now
              </Tile>
            </Tiles>
            {node.status === 'lost' && node.lostRuns !== 0 && <LostRuns node={node} />}
            {node.reputation && <ReputationCards reputation={node.reputation} />}
            <OpenRuns node={node} />
            <Machine node={node} />
          </>
        )}
      </Loaded>
    </>
  );
}

function LostRuns({ node: { id, silentSince = '' } }: { node: NodeView }): ReactNode {
  const reading = useAnswer('/v1/runs', { query: { node: id, status: 'lost', order: 'newest', limit: LISTED_RUNS } });
  const runs = reading.value?.items.filter(({ finishedAt = '' }) => finishedAt >= silentSince) ?? [];
  return (
    runs.length > 0 && (
      <Card title="Lost with it">
        <RunsTable runs={runs} without="Node" />
      </Card>
    )
  );
}

function OpenRuns({ node }: { node: NodeView }): ReactNode {
  const reading = useAnswer('/v1/runs', { query: { node: node.id, status: 'assigned,running,stopping' } });
  const team = useOwnTeam();
  return (
    <Card title="Running now" aside={team && <span className="muted">Only the runs of {team}</span>}>
      <Loaded reading={reading}>
        {({ items }) =>
          items.length > 0 ? (
            <RunsTable runs={items} without="Node" />
          ) : (
            <Empty title={`${team ? 'Your team' : 'Berth'} has no run on this node`} />
          )
        }
      </Loaded>
    </Card>
  );
}

function Machine({ node: { hostname, runtimes, labels, capacity, temperatureC } }: { node: NodeView }): ReactNode {
  const facts = {
    'Host name': hostname,
    Runtimes: runtimes.join(', ') || 'None: it only reports runs',
    GPUs: capacity.gpus?.map(({ model }) => model).join(', '),
    Temperature: temperatureC !== undefined && `${figure(temperatureC)} °C`,
    Labels: Object.entries(labels)
      .map(([key, value]) => `${key}=${value}`)
      .join(', '),
  };
  return (
    <Card title="Machine">
      <Facts facts={facts} />
    </Card>
  );
}
