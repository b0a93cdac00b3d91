import type { Runtime } from '@berth/contracts';
import type { Enclosure } from '../enclosures/enclosure';
import { ProcessTable } from '../enclosures/process-table';
import { ProcessTree } from '../enclosures/process-tree';
import { runEnvironment } from '../runs/environment';
import type { Invocation } from '../runs/keeper';
import type { Run } from '../runs/run';
import { rejected, StartFailure } from '../runs/verdicts';
import type { Order, RunRecord } from '../state/run-record';
import { processDriver } from './process';
import type { RuntimeDriver } from './runtime';

/** The ways in which this machine can run work. */
export class Runtimes {
  private readonly table = new ProcessTable();
  private readonly drivers = new Map<Runtime, RuntimeDriver>([['process', processDriver]]);

  get offered(): Runtime[] {
    return [...this.drivers.keys()];
  }

  enclosureOf(record: RunRecord): Enclosure {
    return new ProcessTree(this.table, record.mark);
  }

  async prepare({ record, directory }: Run, order: Order): Promise<Invocation> {
    const driver = this.drivers.get(order.runtime);
    if (!driver) throw new StartFailure(rejected(`This node does not offer the ${order.runtime} runtime.`));
    return driver.invocation({ order, record, directory, env: await runEnvironment(order, record) });
  }
}
