import type { RunningApp, ServiceOptions } from '@berth/service-runtime';
import { startService } from '@berth/service-runtime/service';
import { SizingModule } from './sizing.module';

export function start(options: ServiceOptions): Promise<RunningApp> {
  return startService('sizing', SizingModule, options);
}
