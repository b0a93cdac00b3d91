import { projectSizing, sizing } from '@berth/sizing';
import type { RunningApp, ServerUrls } from '@berth/service-runtime';
import { startService } from '@berth/service-runtime/service';

export function start(urls: ServerUrls): Promise<RunningApp> {
  return startService({ decider: sizing, projection: projectSizing }, urls);
}
