import { placement, projectPlacement } from '@berth/placement';
import type { RunningApp, ServerUrls } from '@berth/service-runtime';
import { startService } from '@berth/service-runtime/service';
import { Resender } from './resender';
import { Roster } from './roster';
import { SyncController } from './sync.controller';
import { Watchman } from './watchman';

export function start(urls: ServerUrls): Promise<RunningApp> {
  const parts = { controllers: [SyncController], providers: [Roster, Watchman, Resender] };
  return startService({ decider: placement, projection: projectPlacement, ...parts }, urls);
}
