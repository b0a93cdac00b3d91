import { statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '@berth/contracts';
import { CLUSTER_FILE, NATS_USERS_FILE } from '@berth/launcher';

/** The first is written by `berth up`, and the second by `berth token` for a NATS of your own. */
const OWNERS_FILES = [CLUSTER_FILE, NATS_USERS_FILE];

/** Root may write in another user's data directory, but that user's Berth could then not read what it wrote. */
export function refuseRootForOwner(directory: string): void {
  if (process.getuid?.() !== 0) return;
  const files = OWNERS_FILES.map((name) => statSync(join(directory, name), { throwIfNoEntry: false }));
  const uid = files.find((file) => file !== undefined)?.uid ?? 0;
  if (uid === 0) return;
  throw new InputError({
    problem: `The Berth in ${directory} belongs to user ${uid}, who could not read what root would write there.`,
    hint: `Run this as that user: sudo -u '#${uid}' BERTH_DATA=${directory} berth …`,
  });
}
