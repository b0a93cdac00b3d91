import { setTimeout as sleep } from 'node:timers/promises';
import { Replayer } from '@berth/bus';
import { count, eventStreamQuery, InputError, SECOND_MS, typesWantedBy } from '@berth/contracts';
import { EventLog, toCloudEvent } from '@berth/event-log';
import * as z from 'zod';
import { showingProgress } from '../display/progress';
import { printAnswer } from '../display/terminal';
import { checkFlags } from '../flags/check';
import { momentOf } from '../flags/moment';
import { numberFlag } from '../flags/number';
import { findServer, withDatabase } from '../history/open-log';
import { Pace } from '../history/pace';
import type { EventsOptions } from './events';

export interface PublishOptions extends Omit<EventsOptions, 'follow'> {
  through?: string;
  rate?: string;
  speed?: string;
}

const publishFlags = z.object({
  ...eventStreamQuery.shape,
  through: numberFlag(z.int().min(0)).optional(),
  rate: numberFlag(z.number().positive()).optional(),
  speed: numberFlag(z.number().positive()).optional(),
});
type Flags = z.output<typeof publishFlags>;

function flagsOf(options: PublishOptions): Flags {
  const flags = checkFlags(publishFlags, {
    ...options,
    decisions: options.decisions?.toString(),
    since: momentOf('--since', options.since),
    until: momentOf('--until', options.until),
  });
  if (flags.through !== undefined && flags.through < flags.from) {
    throw new InputError({
      where: { key: '--through' },
      problem: `must be at least ${flags.from}, where the range begins`,
    });
  }
  if (flags.since && flags.until && Date.parse(flags.until) < Date.parse(flags.since)) {
    throw new InputError({ where: { key: '--until' }, problem: 'must not be before --since' });
  }
  return flags;
}

/** Times never go back in the log, so a span of time is a range of positions, and nothing outside it need be read. */
async function rangeOf(log: EventLog, flags: Flags, head: number): Promise<{ after: number; through: number }> {
  const { from, through = head, since, until } = flags;
  return {
    after: Math.max(from - 1, since ? await log.positionAt(new Date(Date.parse(since) - 1)) : 0),
    through: Math.min(through, head, until ? await log.positionAt(new Date(until)) : head),
  };
}

async function send(log: EventLog, replayer: Replayer, flags: Flags): Promise<void> {
  const { logId, position: head } = await log.head();
  const { after, through } = await rangeOf(log, flags, head);
  const types = typesWantedBy(flags);
  if (types?.length === 0) return;
  const pace = new Pace(flags.rate, flags.speed);
  await showingProgress('Publishing', async (report) => {
    for await (const page of log.pages({ after, through, types, node: flags.node, workload: flags.workload })) {
      for (const event of page) {
        const dueAtMs = pace.dueAt(event.timeMs, performance.now());
        while (dueAtMs > performance.now()) {
          await replayer.flush();
          report(event.position - 1 - after, through - after);
          await sleep(Math.max(0, Math.min(SECOND_MS, dueAtMs - performance.now())));
        }
        await replayer.send(toCloudEvent(event, logId));
      }
      await replayer.flush();
      report((replayer.sent.last ?? after) - after, through - after);
    }
  });
}

export async function publish(options: PublishOptions): Promise<void> {
  const flags = flagsOf(options);
  const replayer = await Replayer.connect(findServer('nats'));
  try {
    await withDatabase((database) => send(new EventLog(database), replayer, flags));
  } finally {
    await replayer.close();
  }
  const { events, first, last } = replayer.sent;
  const line = `Published ${count(events, 'event')}, from position ${first} to ${last}, under berth.v1.replay.`;
  await printAnswer(replayer.sent, [events > 0 ? line : 'No event matches, so nothing was published.'], options);
}
