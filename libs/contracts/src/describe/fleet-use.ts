import type { FleetUse, ResourceUse } from '../fleet-view';
import type { NodeView } from '../views';

/** What is in use stays unknown unless one of the nodes reports it. */
export function totalUse(nodes: readonly NodeView[]): FleetUse {
  const none = (): ResourceUse => ({ booked: 0, used: undefined, capacity: 0 });
  const total = { cpuMillis: none(), memoryBytes: none(), gpus: none() };
  for (const { booked, usage, capacity } of nodes) {
    for (const resource of ['cpuMillis', 'memoryBytes'] as const) {
      const use = total[resource];
      use.booked += booked[resource];
      use.capacity += capacity[resource];
      if (usage) use.used = (use.used ?? 0) + usage[resource];
    }
    for (const { millis } of booked.gpus) total.gpus.booked += millis;
    total.gpus.capacity += capacity.gpus?.length ?? 0;
  }
  total.gpus.booked /= 1000;
  return total;
}
