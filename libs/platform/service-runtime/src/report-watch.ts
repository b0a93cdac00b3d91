import { Inject, Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { Connections } from './connections';
import { Loop } from './loop';

const PROBE_EVERY_MS = 5000;

/**
 * Probes the way of the reports every few seconds, even if nobody asks for readiness. That frees a store that is at its
 * limit, and puts what is wrong in the service's log.
 */
@Injectable()
export class ReportWatch implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: Loop;
  private timer: NodeJS.Timeout | undefined;

  constructor(@Inject(Connections) { reportProbe, logger }: Connections) {
    this.loop = new Loop('Taking reports', logger, async () => {
      const trouble = await reportProbe.trouble();
      if (trouble) throw new Error(trouble.message);
      return PROBE_EVERY_MS;
    });
  }

  onApplicationBootstrap(): void {
    // Intake starts to listen only after the bootstrap.
    this.timer = setTimeout(() => this.loop.start(), PROBE_EVERY_MS);
  }

  async beforeApplicationShutdown(): Promise<void> {
    clearTimeout(this.timer);
    await this.loop.stop();
  }
}
