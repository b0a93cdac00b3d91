import type { FleetUse } from '@berth/contracts';
import type { ReactNode } from 'react';
import { cpus, figure, roughBytes } from './figures';
import { Meter, type Use } from './meter';
import { Tile } from './tiles';

function ResourceTile({ name, format, ...use }: Use & { name: string; format: (amount: number) => string }): ReactNode {
  return (
    <Tile name={`${name} booked`} value={format(use.booked)} rest={`of ${format(use.capacity)}`}>
      <span className="gauge">
        <Meter {...use} format={format} />
        {use.used !== undefined && `${format(use.used)} in use`}
      </span>
    </Tile>
  );
}

export function ResourceTiles({ use: { cpuMillis, memoryBytes, gpus } }: { use: FleetUse }): ReactNode {
  return (
    <>
      <ResourceTile name="CPUs" {...cpuMillis} format={cpus} />
      <ResourceTile name="Memory" {...memoryBytes} format={roughBytes} />
      {gpus.capacity > 0 && <ResourceTile name="GPUs" {...gpus} format={figure} />}
    </>
  );
}
