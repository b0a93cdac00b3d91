import type { ReactNode } from 'react';
import { useOwnTeam } from '../../api/caller';
import type { Fleet } from '../../api/fleet';
import { figure } from '../../parts/figures';
import { ResourceTiles } from '../../parts/resource-tiles';
import { Tile, Tiles } from '../../parts/tiles';
import { Attention } from './attention';
import { NodesCard } from './nodes-card';

function Totals({ fleet: { nodes, states, use, runs, waiting } }: { fleet: Fleet }): ReactNode {
  const { ready = 0, observing = 0 } = states;
  const team = useOwnTeam();
  const whose = team === undefined ? '' : ` of ${team}`;
  return (
    <Tiles>
      <Tile name="Nodes" value={figure(nodes)}>
        {Object.entries({ ready, observing, 'taking no work': nodes - ready - observing })
          .flatMap(([state, total]) => (total > 0 ? `${figure(total)} ${state}` : []))
          .join(', ')}
      </Tile>
      <ResourceTiles use={use} />
      <Tile name="Runs" value={figure(runs)}>
        {waiting === 0
          ? `Nothing${whose} waits`
          : `${figure(waiting)} ${waiting === 1 ? `workload${whose} waits` : `workloads${whose} wait`}`}
      </Tile>
    </Tiles>
  );
}

/** The fleet at one moment. The children stand in for a fleet without nodes. */
export function Board({ fleet, children }: { fleet: Fleet; children: ReactNode }): ReactNode {
  const hasNodes = fleet.nodes > 0;
  return (
    <>
      {hasNodes && <Totals fleet={fleet} />}
      <Attention fleet={fleet} />
      {hasNodes ? <NodesCard fleet={fleet} /> : children}
    </>
  );
}
