import type { RunningApp, ServiceOptions } from '@berth/service-runtime';
import { startService } from '@berth/service-runtime/service';
import { PlacementModule } from './placement.module';

export function start(options: ServiceOptions): Promise<RunningApp> {
  return startService('placement', PlacementModule, options);
}
