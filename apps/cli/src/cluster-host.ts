import { realpathSync } from 'node:fs';
import type { ClusterHost } from '@berth/hosting/cluster';
import { say } from './display/terminal';

/** A cluster that this program starts runs its parts with this same program, and warns on this terminal. */
export function thisProgramAsHost(): ClusterHost {
  return { berthScript: realpathSync(process.argv[1] ?? ''), say };
}
