import { InputError } from '@berth/contracts';
import { EventLog, type Database } from '@berth/event-log';
import type { PastFold } from '@berth/replay';

/** A position of the log that has this id. */
export interface LogPosition {
  logId: string;
  position: number;
}

/** Carries a fold on from where it stands to a position. */
export async function foldThrough(database: Database, fold: PastFold, { logId, position }: LogPosition): Promise<void> {
  const rest = { after: fold.folded.position, through: position, logId };
  for await (const page of new EventLog(database).pages(rest)) fold.take(page);
  if (fold.folded.position === position) return;
  throw new InputError({ problem: 'The log was given another id meanwhile.', hint: 'Ask again.' });
}
