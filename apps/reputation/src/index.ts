import type { RunningApp, ServiceOptions } from '@berth/service-runtime';
import { startService } from '@berth/service-runtime/service';
import { ReputationModule } from './reputation.module';

export function start(options: ServiceOptions): Promise<RunningApp> {
  return startService('reputation', ReputationModule, options);
}
