import type { CommandType, PublishedEvent } from '@berth/contracts';
import { toCloudEvent, type EventLog } from '@berth/event-log';

/** Commands as they were first sent. The state keeps only their positions, since an assign holds a whole document. */
export async function readCommands(
  log: EventLog,
  logId: string,
  positions: readonly number[],
): Promise<PublishedEvent<CommandType>[]> {
  return (await log.at(positions)).map((event) => toCloudEvent(event, logId) as PublishedEvent<CommandType>);
}
